"""What else a speaker's clause says, beside the facts that the rules know.

The words that lead from the verb to a thing are its relation, as in open information extraction:
"I take my coffee with oat milk" gives `takes_coffee_with` oat milk.
"""

from collections.abc import Iterator

from spacy.tokens import Token

from graphmem.extractors.english import lexicon as words
from graphmem.extractors.english.mood import (
    children,
    is_condition,
    is_denied,
    is_over,
    is_past,
    is_unreal,
    lemma,
    subjects,
)
from graphmem.extractors.english.phrases import action, phrase, things
from graphmem.extractors.english.rules import Said, stated_by, verb_form

MOST_STEPS = 4
_NOUNS = ("dobj", "pobj", "attr", "npadvmod", "oprd", "dative")
_STEPS = (*_NOUNS, "prep", "agent", "acomp", "advmod", "xcomp", "advcl", "pcomp", "acl")
# What follows one of these means something else without it: "looking forward to".
_KEPT = ("dobj", "attr", "acomp", "oprd", "advmod")


def details_of(verb: Token, told: list[Said]) -> Iterator[Said]:
    """Of an asserted clause, the things that no fact in `told` has named."""
    if (
        is_denied(verb)
        or is_unreal(verb)
        or is_over(verb)
        or (lemma(verb) in words.TALK and verb.tag_ != "VBG")
        or any(said.ended for said in told)
    ):
        return
    named = {word.i for said in told for word in said.object}
    for said in (*_from(verb, [verb_form(verb)], MOST_STEPS), *_left_out(verb)):
        own = [word.i for word in said.object]
        if named.isdisjoint(own) and not (told and lemma(said.object.root) in words.POSTS):
            named.update(own)
            yield said


def asides_of(verb: Token) -> Iterator[Said]:
    """What is said in passing before the subject: "As a nurse, I…", "Since moving to Leeds, I…"."""
    for mark in (each for each in verb.lefts if each.dep_ == "prep"):
        for word in children(mark, "pobj", "pcomp"):
            if mark.lower_ == "as" and lemma(word) in words.JOBS and not (is_past(verb) or is_unreal(verb)):
                yield Said("works_as", phrase(word))
            elif mark.lower_ == "since" and word.tag_ == "VBG" and not subjects(word):
                if lemma(word) in ("move", "relocate"):
                    yield from stated_by(word)
                elif done := action(word):
                    yield Said("did", done)


def _from(head: Token, way: list[str], steps: int) -> Iterator[Said]:
    for word in head.rights if steps else ():
        if word.dep_ not in _STEPS or subjects(word) or is_denied(word) or is_condition(word):
            continue
        onward = [*way, *(mark.lower_ for mark in children(word, "aux", "mark"))]
        is_thing = word.dep_ in _NOUNS and (word.dep_ != "npadvmod" or not word.ent_type_)
        if is_thing or (word.dep_ == "acomp" and lemma(head) in words.BECOMING):
            yield from (Said("_".join(way), thing) for thing in things(word))
        elif word.pos_ == "VERB" and word.dep_ != "acomp" and lemma(word) not in words.TALK:
            yield from (Said("_".join(onward), done) for done in filter(None, [action(word)]))
        if word.lower_ != "sure":
            yield from _from(word, [*onward, word.lower_], steps - 1)
        if word.dep_ in _KEPT and not word.ent_type_:
            way = [*way, word.lower_]
        elif way == ["is"]:
            return


def _left_out(verb: Token) -> Iterator[Said]:
    """The object of "live in", in "the town that I live in", stands before the verb."""
    if verb.dep_ != "relcl":
        return
    stranded = [each.lower_ for each in children(verb, "prep") if not list(each.rights)]
    takes_it = not any(each.i > verb.i for each in children(verb, "dobj", "prep", "xcomp", "ccomp", "acomp"))
    if stranded or (takes_it and lemma(verb) != "be" and not children(verb, "advmod")):
        relation = "likes" if lemma(verb) in words.LIKING else "_".join([verb_form(verb), *stranded[:1]])
        yield from (Said(relation, thing) for thing in things(verb.head)[:1])

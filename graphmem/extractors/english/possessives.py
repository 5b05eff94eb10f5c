"""Finds facts about the speaker in clauses that have another subject, as in "my dog is Rex"."""

from collections.abc import Iterator

from spacy.tokens import Span, Token

from graphmem.extractors.english import lexicon as words
from graphmem.extractors.english.mood import (
    children,
    is_condition,
    is_denied,
    is_past,
    is_real,
    is_unreal,
    lemma,
)
from graphmem.extractors.english.phrases import action, joined, meant_by, objects_of, phrase, things
from graphmem.extractors.english.rules import Said, intended, possession


def opinions(verb: Token) -> Iterator[Said]:
    """ "Garlic bread is the best", "jazz is not my thing", "what I hate is traffic"."""
    if lemma(verb) != "be" or is_unreal(verb):
        return
    said = children(verb, "attr", "acomp")
    subjects = [each for each in children(verb, "nsubj", "csubj") if each.pos_ != "PRON"]
    if any(each.lower_ == "thing" and each.nbor(-1).lower_ == "my" for each in said if each.i):
        liked = [] if is_past(verb) else [thing for each in subjects for thing in _named(each, verb)]
        yield from (Said("dislikes" if is_denied(verb) else "likes", thing) for thing in liked if thing)
    elif is_denied(verb):
        return
    elif any(each.lower_ in words.PRAISE for each in said):
        yield from (Said("likes", thing) for each in subjects for thing in _named(each, verb) if thing)
    elif relation := next(filter(None, map(_felt, subjects)), None):
        yield from (Said(relation, thing) for each in children(verb, "attr") for thing in things(each))


def _felt(subject: Token) -> str | None:
    """The relation in "what I love", or in "one thing that I hate"."""
    clauses = children(subject, "relcl") if lemma(subject) == "thing" else [subject]
    for verb in clauses:
        is_mine = any(each.lower_ == "i" for each in children(verb, "nsubj"))
        is_plain = not (children(verb, "prep", "xcomp", "aux", "neg") or is_past(verb))
        if is_mine and is_plain and lemma(verb) in words.LIKING | words.DISLIKING:
            return "likes" if lemma(verb) in words.LIKING else "dislikes"
    return None


def _named(word: Token, verb: Token) -> list[Span | None]:
    """What stands on one side of `verb`. Before "is", as in "fish and chips is", two nouns are one thing."""
    if word.pos_ == "VERB":
        return [action(word)]
    found: list[Span | None] = [*(things(word) or meant_by(word))]
    if word.i < verb.i and verb.tag_ == "VBZ" and len(joined(word)) == len(found) == 2:
        return [word.doc[phrase(word).start : joined(word)[-1].i + 1]]
    return found


def of_mine(noun: Token) -> Iterator[Said]:
    """What "my" says, and "my favourite … is"."""
    noun = noun.head if noun.dep_ == "compound" else noun
    if any(is_condition(above) or lemma(above) in ("wish", "imagine") for above in noun.ancestors):
        return
    # In "my all time favourite", the parser ends the phrase at "time".
    following = noun.doc[noun.i + 1 : noun.i + 1 + (noun.lower_ == "time")]
    qualities = {lemma(each) for each in (noun, *children(noun, "amod", "compound"), *following)}
    if any(each.lower_ in words.NOT_PRESENT for each in children(noun, "amod", "compound")):
        return
    if qualities & words.FAVOURITE or lemma(noun) == "name":
        relation = "is_called" if lemma(noun) == "name" else "likes"
        found = [thing for thing in equals(noun) if thing]
        # "I had my favourite soup" likes soup, but "my favourite soup is leek" likes leek.
        is_itself = (
            not found and lemma(noun) not in words.FAVOURITE | {"name"} and noun.dep_ in ("dobj", "pobj")
        )
        yield from (Said(relation, thing) for thing in (things(noun) if is_itself else found))
    elif noun.dep_ == "nsubj" and not is_past(noun.head) and (found_by := list(_defined(noun))):
        yield from found_by
    elif lemma(noun) in ("goal", "dream", "plan", "aim", "ambition") and lemma(noun.head) == "be":
        yield from intended(noun.head, "plans_to" if lemma(noun) == "plan" else "wants_to")
    elif (
        lemma(noun) not in words.VAGUE
        and not noun.lower_.endswith(("hood", "iness", "ality"))
        and noun.pos_ in ("NOUN", "PROPN")
        and not _is_given_up(noun)
    ):
        if noun.dep_ == "nsubj" and lemma(noun) not in words.BEINGS and is_real(noun.head):
            yield from (Said(f"{noun.lower_}_is", thing) for thing in equals(noun) if thing)
        for each in joined(noun) if lemma(noun) in words.BEINGS else [noun]:
            yield from (
                said for said in possession(each, phrase(each)) if each.i == noun.i or said.relation != "has"
            )


def _defined(noun: Token) -> Iterator[Said]:
    """Yields the relation that a noun stands for: "my employer is…", "my job is…", "my home is in…"."""
    verb, others = noun.head, [thing for thing in equals(noun) if thing]
    if lemma(verb) != "be" or is_denied(verb) or is_unreal(verb) or not is_real(verb):
        return
    if lemma(noun) == "employer":
        yield from (Said("works_at", thing) for thing in others)
    elif lemma(noun) in ("job", "profession", "occupation"):
        yield from (Said("works_as", thing) for thing in others if lemma(thing.root) in words.JOBS)
    elif lemma(noun) == "home" and not others:
        yield from (Said("lives_in", phrase(place)) for place in objects_of(verb, "in"))


def equals(noun: Token) -> list[Span | None]:
    """What stands on the other side of "is", or beside it."""
    noun = noun.head.head if noun.dep_ == "pobj" and noun.head.head.lower_ == "one" else noun
    verb = noun.head
    if lemma(verb) != "be" or noun.dep_ not in ("nsubj", "attr"):
        beside = [each for each in children(noun, "appos", "amod") if each.i > noun.i]
        return [thing for other in beside + [verb] * (noun.dep_ == "appos") for thing in things(other)]
    if is_denied(verb) or is_unreal(verb):
        return []
    sides = children(verb, "nsubj", "csubj", "attr", "acomp", "xcomp")
    others = [each for each in sides if each.i != noun.i and each.lower_ not in words.FAVOURITE]
    return [thing for other in others for thing in _named(other, verb)]


def _is_given_up(noun: Token) -> bool:
    verb = noun.head
    if verb.lower_ == "with":
        return lemma(verb.head) in ("break", "split") and bool(children(verb.head, "prt"))
    return lemma(verb) in words.LOSING | {"lose", "quit", "leave", "die", "pass", "divorce"} or (
        lemma(verb) == "be" and is_denied(verb)
    )

"""Finds what a clause denies or ends without claiming that it ever held."""

from collections.abc import Iterator

from spacy.tokens import Span, Token

from graphmem.extractors.english import lexicon as words
from graphmem.extractors.english.mood import (
    auxiliaries,
    children,
    is_denied,
    is_long_ago,
    is_over,
    is_past,
    is_unreal,
    lemma,
)
from graphmem.extractors.english.phrases import objects_of, phrase
from graphmem.extractors.english.rules import Said, stated_by

_DENIABLE = {"lives_in", "works_at", "works_as", "allergic_to", "married_to", "has_pet", "likes", "is"}
_JOB = ("works_at",)


def denials(verb: Token, told: list[Said]) -> Iterator[Said]:
    """Yields what is said not to hold: "I don't live in Oslo", and the cashews of "walnuts, not cashews"."""
    if is_past(verb) or is_unreal(verb) or is_over(verb) or _is_restricted(verb):
        return
    if is_denied(verb):
        yield from (said for said in stated_by(verb) if said.relation in _DENIABLE and not said.ended)
    for said in told:
        if said.relation in _DENIABLE and not said.ended and (other := _rejected(said.object)):
            yield Said(said.relation, other)


def _is_restricted(verb: Token) -> bool:
    """True for "I don't work at Acme on Fridays" and "not only", which deny no more than a part."""
    preps = [
        *children(verb, "prep"),
        *(each for noun in children(verb, "dobj") for each in children(noun, "prep")),
    ]
    adverbs = {word.lower_ for word in children(verb, "advmod", "npadvmod", "advcl", "preconj")}
    is_narrowed = len(preps) > 1 or bool(adverbs - {"actually", "really", "even", "also"})
    return is_denied(verb) and (
        is_narrowed or any(lemma(aux) in ("will", "can") for aux in auxiliaries(verb))
    )


def _rejected(thing: Span) -> Span | None:
    """Returns the thing after "not", where that follows straight after another and ends the clause."""
    rest = [word for word in thing.doc[thing.end : thing.sent.end] if word.lower_ not in (",", "and", "but")]
    if not rest or rest[0].lower_ != "not":
        return None
    named = [word for word in rest[1:] if not word.is_punct and word.pos_ not in ("DET", "ADP")]
    is_noun = 0 < len(named) <= 2 and named[-1].pos_ in ("NOUN", "PROPN")
    return phrase(named[-1]) if is_noun else None


def ended_relations(verb: Token) -> tuple[str, ...]:
    """Returns the relations that a clause ends whatever their objects are, as "I got laid off" does."""
    if is_denied(verb) or is_unreal(verb) or is_long_ago(verb) or verb.tag_ in ("VB", "VBG"):
        return ()
    name, objects = lemma(verb), {lemma(each) for each in children(verb, "dobj")}
    states = {each.lower_ for each in [verb, *children(verb, "acomp", "oprd", "attr")]}
    particles = {each.lower_ for each in children(verb, "prt")}
    is_passive = bool(children(verb, "auxpass")) or name in ("be", "get")
    if "retired" in states and not (objects or objects_of(verb, "to", "for")):
        return (*_JOB, "works_as")
    is_dismissed = is_passive and bool(states & words.JOBLESS) and "fired up" not in verb.sent.text
    is_laid_off = is_passive and name == "lay" and "off" in particles
    has_left = name in ("quit", "leave", "lose") and "job" in objects and not _names_the_job(verb)
    if is_dismissed or is_laid_off or has_left or (name == "resign" and not children(verb, "dobj", "prep")):
        return _JOB
    if states & {"divorced", "widowed"} or (name == "get" and "divorce" in objects):
        return ("married_to",)
    return ("has_partner",) if name in ("break", "split") and "up" in particles and not objects else ()


def _names_the_job(verb: Token) -> bool:
    """Another job than the present one may be meant by "my job at Acme" or "my old job"."""
    jobs = children(verb, "dobj")
    return any(objects_of(near, "at", "as") for near in (verb, *jobs)) or any(
        children(job, "amod") for job in jobs
    )

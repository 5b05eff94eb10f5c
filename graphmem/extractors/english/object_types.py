"""Selectional restrictions: a canonical relation needs an object of its type, and a clause about the present.

What fails them is kept under an open relation, which retires nothing: "I moved to Gmail" gives `moved_to`.
"""

from spacy.tokens import Span, Token

from graphmem.extractors.english import lexicon as words
from graphmem.extractors.english.mood import children, is_long_ago, is_past, lemma
from graphmem.extractors.english.phrases import is_name
from graphmem.extractors.english.places import is_place
from graphmem.extractors.english.rules import Said, verb_form
from graphmem.extractors.relations import CANONICAL

# Not probabilities: the rules of canonical relations are merely right more often than the others.
FIRM_CONFIDENCE, WEAK_CONFIDENCE = 0.8, 0.6
# What a relation is called when its object is of another type.
_OPEN = {
    "lives_in": "is_in",
    "has_home": "is_in",
    "comes_from": "is_from",
    "works_at": "works_in",
    "works_as": "is",
    "studies_at": "studies_in",
    "has_pet": "has",
    "married_to": "is_with",
    "allergic_to": "is_averse_to",
}
_EVENTFUL = {"lives_in", "has_home", "works_at", "works_as", "married_to", "has_pet"}


def typed(said: Said, verb: Token | None, *, is_dated: bool) -> tuple[str, float]:
    """Returns the relation under which a statement is kept, and the confidence in it."""
    relation, thing = said.relation, said.object
    if relation not in CANONICAL:
        return relation, WEAK_CONFIDENCE
    if verb is not None and not said.ended:
        # Liking something then says nothing of now, and neither does a move in childhood.
        is_over = is_past(verb) and lemma(verb) in words.LIKING | words.DISLIKING
        if is_over or (relation in _EVENTFUL and not is_dated and is_long_ago(verb)):
            return _as_worded(verb, thing), WEAK_CONFIDENCE
    has_moved = verb is not None and lemma(verb) in ("move", "relocate")
    if not _fits(relation, thing, has_moved):
        return _as_worded(verb, thing) if verb is not None and has_moved else _OPEN[relation], WEAK_CONFIDENCE
    return relation, FIRM_CONFIDENCE if _is_firm(relation, thing, verb) else WEAK_CONFIDENCE


def _as_worded(verb: Token, thing: Span) -> str:
    preposition = [thing.root.head.lower_] if thing.root.dep_ == "pobj" else []
    return "_".join([verb_form(verb), *preposition])


def _fits(relation: str, thing: Span, has_moved: bool) -> bool:
    noun = thing.root
    modifiers = {word.lower_ for word in children(noun, "amod", "compound")}
    match relation:
        case "lives_in" | "comes_from":
            # One lives in a village that no gazetteer has, but one also moves to a product or a team.
            is_likely = _is_written_as_name(thing) and noun.ent_type_ not in ("PRODUCT", "ORG")
            return _is_known_place(thing) or (is_likely and not has_moved)
        case "has_home":
            return lemma(noun) in words.DWELLINGS
        case "works_at" | "studies_at" | "married_to":
            return _is_written_as_name(thing)
        case "works_as":
            return modifiers.isdisjoint(words.JUDGEMENTS)
        case "has_pet":
            is_gadget = lemma(noun) == "mouse" and "pet" not in modifiers
            return not is_gadget and modifiers.isdisjoint(words.ARTIFICIAL)
        case "allergic_to":
            return lemma(noun) not in words.CHORES and modifiers.isdisjoint(words.JUDGEMENTS)
    return True


def _is_known_place(thing: Span) -> bool:
    """True if the gazetteer has it, or the region that follows it, as in "Hebden Bridge, England"."""
    regions = children(thing.root, "appos")
    return is_place(thing.text) or any(is_place(word.text) for word in [thing.root, *regions])


def _is_written_as_name(thing: Span) -> bool:
    """It has a capital, or it is a name by the parse in a text that is typed without any."""
    if any(map(str.isupper, thing.text)):
        return True
    is_lower_case = all(word.text == "I" or word.text == word.lower_ for word in thing.doc)
    return is_lower_case and is_name(thing.root) and not children(thing.root, "det", "poss")


def _is_firm(relation: str, thing: Span, verb: Token | None) -> bool:
    clause = {word.lower_ for word in verb.subtree} if verb is not None else set()
    if relation in ("lives_in", "comes_from"):
        return _is_known_place(thing) or "now" in clause
    if relation == "works_at":
        # "I work at Starbucks sometimes" names a table, or else a second job.
        return verb is None or lemma(verb) != "work" or clause.isdisjoint(words.OCCASIONS)
    if relation == "works_as":
        # Who says "I'm a painter" may have another job.
        return thing.root.dep_ == "pobj" or lemma(thing.root) not in words.PASTIMES
    return relation != "is" or lemma(thing.root) in words.LASTING or thing.root.lower_ in words.LASTING

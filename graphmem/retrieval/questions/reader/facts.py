"""Questions about stated facts: the relation that the words name, and the side that each name is on."""

from dataclasses import replace
from typing import Any, NamedTuple

from graphmem.core.records import Entity, FactRecord, Thing
from graphmem.core.values import fold
from graphmem.engine.text.tokenizer import term
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.executor.wording import listed
from graphmem.retrieval.questions.reader.clauses import time_fields
from graphmem.retrieval.questions.reader.heads import Head
from graphmem.retrieval.questions.reader.lexicon import variants
from graphmem.retrieval.questions.reader.names import words_of
from graphmem.retrieval.questions.reader.naming import names_of
from graphmem.retrieval.questions.reader.phrases import Phrase
from graphmem.retrieval.questions.reader.slots import Fields, Slots
from graphmem.semantic.facts.triple_index import TripleIndex

# The entities that "I" and "my" may mean.
_SELF = ("user", "me", "i")
_THIRD_PERSON = ("she", "he")
_LINKS = {"in", "at", "on", "for", "with", "to", "from", "as", "by", "of"}
_COPULAS = {"is", "are", "was", "has", "have", "had", "does"}
# Words of a relation that a question word says already, and the links that it stands for.
_IMPLIED = {
    "place": ({"place", "locat", "citi", "countri"}, {"in", "at", "for"}),
    "time": ({"date", "day", "year", "time"}, {"on"}),
}
_OF_ROLES = ("er", "ers", "or", "ors", "boss")
_MOST_FACTS_READ = 2_000
_MOST_MEANT = 20


class _Relation(NamedTuple):
    name: str
    words: list[str]
    said: list[Phrase]


def fact_query(scene: Scene, slots: Slots, head: Head) -> Fields | None:
    """Returns None if the words name no relation of the entities that they name."""
    table = scene.snapshot.view(TripleIndex)
    names = _names(scene, slots, table)
    relation = _relation(table, slots, head, names)
    if relation is None:
        return None
    if head.want == "whether" and len(names) == 1:
        # The other side may be a known name that no fact has.
        names = [p for p in slots.phrases if p in names or (p.exact and p.value == "entity")]
    names = [phrase for phrase in names if phrase not in relation.said or phrase.slot != "name"]
    slots.remove(*relation.said)
    fields: Fields = {"relation": relation.name}
    for mark in slots.take_all("relation", "before", "after"):
        if (anchor := slots.after(mark, "verb", "self")) in names and anchor:
            names.remove(anchor)
            fields[mark.value] = {"entities": [_name(scene, slots, anchor)]}
        elif mark.value == "before":
            fields["pick"] = "previous"
        else:
            raise Declined("“After” needs a name to follow it")
    # "Do you like tea?" and "did Ben speak?" don't ask whether there is any such fact.
    is_other = head.want == "whether" and (slots.tense == "did" or slots.find("self", "i"))
    if len(names) not in ((2,) if is_other else (1, 2)):
        return None
    first = names[0]
    if first.value == "they":
        # It means those of whom the question can be asked.
        is_past = "pick" in fields or bool(slots.find("pick", "previous"))
        first.things[:] = [
            t for t in first.things if any(f.until or not is_past for f in _facts(table, t, relation))
        ]
    sides = ("subject", "object") if _is_subject(slots, first, relation) else ("object", "subject")
    fields |= {side: _name(scene, slots, phrase) for side, phrase in zip(sides, names, strict=False)}
    fields |= time_fields(scene, slots.take_all("period"))
    fields |= _asked(slots, head, relation, fields)
    if (
        fields["want"] == "fact"
        and slots.tense == "did"
        and not ("pick" in fields or slots.said("period") or slots.said("relation"))
    ):
        # "Where did Ana work?" asks about what is over, if nothing holds.
        holds = any(fact.until is None for thing in first.things for fact in _facts(table, thing, relation))
        fields |= {} if holds or sides[0] == "object" else {"pick": "in_order"}
    slots.take_all("prep")
    return fields


def _asked(slots: Slots, head: Head, relation: _Relation, fields: Fields) -> Fields:
    """Returns the want and the pick."""
    asked: Fields = {"want": "fact", "count": head.counts or (head.want == "count" and head.ask == "many")}
    has_both = "subject" in fields and "object" in fields
    is_dated = _IMPLIED["time"][0] & set(map(term, relation.words)) or relation.words[-1] == "on"
    if head.want in ("whether", "duration"):
        asked["want"] = head.want
    elif head.want in ("time", "day") and not is_dated:
        verb = slots.take("verb", "start", "stop", "leave")
        if not (verb or has_both or head.ask == "since"):
            raise Declined(f"“{relation.name}” gives no time")
        asked |= {"want": "time", "edge": "end" if verb in ("stop", "leave") else None}
    elif has_both or head.ask in ("count", "share", "difference", "elapsed", "why", "how"):
        raise Declined(f"That can't be asked of “{relation.name}”")
    is_now, pick = (
        slots.take("manner", "now", "still"),
        slots.take("pick", "previous", "first", "last", "in_order"),
    )
    is_perfect = (
        slots.tense == "perfect" and relation.said[0].words.endswith("ed") and asked["want"] == "fact"
    )
    is_past = asked["want"] == "whether" and slots.tense in ("did", "past", "perfect")
    if (
        not pick
        and "pick" not in fields
        and (slots.take("manner", "ever") or (is_perfect and not is_now) or is_past)
    ):
        pick = "in_order"
    slots.take("noun", "thing", "person")
    slots.take("quantifier", "any")
    pick = pick or ("last" if asked["want"] == "duration" and not has_both else None)
    return asked | ({"pick": pick} if pick else {})


def _names(scene: Scene, slots: Slots, table: TripleIndex) -> list[Phrase]:
    """Returns the phrases that name something in a fact, with "I", "my", "she" or "he" where those can."""

    def in_facts(things: list[Any]) -> list[Thing]:
        return [t for t in things if table.size((t.seq, None, None)) or table.size((None, None, t.seq))]

    names = [phrase for phrase in slots.find("name", "entity") if in_facts(phrase.things)]
    mine = next((p for p in slots.phrases if p.words in ("i", "me") or p.article == "my"), None)
    user = in_facts([each for name in _SELF for each in scene.snapshot.labelled(name, Entity)][:1])
    if mine and user:
        names.append(Phrase("self", "i", "i", things=user, owns=mine.article == "my"))
        slots.phrases.insert(slots.phrases.index(mine), names[-1])
        slots.remove(*[mine] * (mine.slot == "self"))
    if (owned := next((p for p in slots.phrases if p.article in ("his", "her")), None)) and not names:
        slots.phrases.insert(slots.phrases.index(owned), Phrase("self", "they", "he", owns=True))
    pronoun = next((phrase for phrase in slots.phrases if phrase.words in _THIRD_PERSON), None)
    if pronoun and len(names) <= (slots.phrases[0].slot == "tense") and len(table.facts) <= _MOST_FACTS_READ:
        subjects = scene.snapshot.nodes(sorted({fact.subject for fact in table.facts.values()}))
        slots.remove(pronoun)
        names.append(replace(pronoun, things=subjects if len(subjects) <= _MOST_MEANT else []))
        slots.phrases = [names[-1] if phrase is pronoun else phrase for phrase in slots.phrases]
    return [phrase for phrase in slots.phrases if phrase in names]


def _facts(table: TripleIndex, subject: Thing, relation: _Relation) -> list[FactRecord]:
    return [table.facts[seq] for seq in table.timeline(subject.seq, fold(relation.name))]


def _relation(table: TripleIndex, slots: Slots, head: Head, names: list[Phrase]) -> _Relation | None:
    """Of the names' relations, returns the one with the most words, all of which the question has."""
    known = {
        table.facts[seq].relation
        for phrase in names
        for thing in phrase.things[:_MOST_MEANT]
        for pattern in ((thing.seq, None, None), (None, None, thing.seq))
        for seq in table.candidates(pattern)[-_MOST_FACTS_READ:]
    }
    free = [phrase for phrase in slots.phrases if not (phrase in names and phrase.exact)]
    if len(names) > 1 and head.want != "whether":
        # Only one side is given, so the other name is the relation: "work" in "where does Ana work?".
        free = [phrase for phrase in slots.phrases if phrase in free or phrase is names[-1]]
    fits = [(fit, name) for name in sorted(known) if (fit := _fit(name, slots, free, head))]
    best = max((fit[0] for fit, _ in fits), default=None)
    found = [_Relation(name, words_of(name), fit[1]) for fit, name in fits if fit[0] == best]
    if len(found) > 1:
        raise Declined(f"That could mean {listed([relation.name for relation in found], 'or')}")
    return found[0] if found else None


def _fit(
    relation: str, slots: Slots, free: list[Phrase], head: Head
) -> tuple[tuple[int, int], list[Phrase]] | None:
    """Returns how many of the relation's words were said, how many of them exactly, and the phrases."""
    words, spoken = (
        words_of(relation),
        {word for phrase in free for word in phrase.words.split()} | slots.prepositions,
    )
    implied, links = _IMPLIED.get(head.want, (set(), set()))
    content = [term(word) for word in words if word not in _LINKS | _COPULAS]
    # A relation that is only "is" or "has" fits only a question that has no other verb.
    is_bare, content = not content, content or [term(words[0])]
    if is_bare and (
        words == ["does"] or any(p.slot in ("unknown", "part", "verb") or p.value == "been" for p in free)
    ):
        return None
    said, exact, link = list[Phrase](), 0, words[-1]
    if content == ["live"] and head.want in ("time", "day") and "to" in spoken and slots.find("verb", "move"):
        # Whoever moved to Berlin began to live in Berlin.
        return (1, 0), slots.find("verb", "move")
    for wanted in content:
        others = {key[0] for key in variants((wanted,)) if len(key) == 1}
        own = [phrase for phrase in free if wanted in phrase.terms]
        # To be in the lounge is not to live, though that is a living room.
        alike = (p for p in free if p.prep != "at" and p.value != "location")
        found = own or [p for p in alike if others & set(p.terms) or wanted in (_role(p), f"{p.words}er")]
        if not found and wanted not in implied:
            return None
        said, exact = [*said, *found[:1]], exact + bool(own)
    if not said and head.want == "place" and content == ["locat"]:
        said = [phrase for phrase in free if phrase.slot == "ask"]
    if said and link in _LINKS - {"of", "by"} and link not in spoken | links:
        # Whoever works with Ana doesn't work for her.
        is_role = any(
            phrase.words.endswith((*_OF_ROLES, "wife", "husband", "spouse", "gy", "gies")) for phrase in said
        )
        if not (is_role and link != "with") and not ({link} | spoken) >= {"at", "for"}:
            return None
    return ((len(said), exact + (link in spoken)), said) if said else None


def _role(phrase: Phrase) -> str:
    """Returns the verb of "owner" or "director"."""
    return term(phrase.words.removesuffix("s")[:-2]) if phrase.words.endswith(_OF_ROLES[:4]) else ""


def _is_subject(slots: Slots, name: Phrase, relation: _Relation) -> bool:
    """True if the name is the fact's subject.

    The holder of a role is who does the verb, or is the noun: the manager. A relation such as `manages` or
    `manager_of` has it as its subject, and one such as `manager` or `managed_by` as its object.
    """
    word, words, position = relation.said[0], relation.words, slots.phrases.index
    first, last = sorted((position(name), position(word)))
    comes_first, following = position(name) < position(word), slots.after(relation.said[-1])
    # "Ana has a sister" is said as "Ana's sister" is.
    owns = name.owns or (bool(word.article) and getattr(slots.after(name), "value", "") == "perfect")
    is_noun = owns if comes_first else name.prep == "of" and "of" in slots.prepositions
    is_noun_of = (
        comes_first
        and not owns
        and following is not None
        and following.prep == "of"
        and "of" in slots.prepositions
    )
    is_passive = following is not None and "by" in (following.prep, following.words)
    # In "what currency does France use", the name comes later and is the subject all the same.
    acts = (
        comes_first or word.slot == "ask" or any(p.slot == "tense" for p in slots.phrases[first + 1 : last])
    )
    holds = is_noun_of or (not is_noun and acts != is_passive)
    content = next((w for w in words if w not in _COPULAS), words[0])
    is_role = content.endswith(_OF_ROLES) or content in ("spouse", "wife", "husband")
    if words[-1] in ("of", "by"):
        subject_holds = words[-1] == "of"
    elif is_noun or is_noun_of:
        # The noun of "manages" names its subject, and the noun of "works_at" or "capital" its object.
        subject_holds = word.words.endswith(_OF_ROLES) and not is_role and words[-1] not in _LINKS
    else:
        subject_holds = not is_role or word.words.removesuffix("s") == content.removesuffix("s")
    return holds == subject_holds


def _name(scene: Scene, slots: Slots, phrase: Phrase) -> str:
    things = phrase.exact or phrase.things
    if len(labels := list(dict.fromkeys(thing.label for thing in things))) != 1:
        raise Declined(f"“{phrase.words}” could mean {listed(labels, 'or') or 'anyone'}")
    slots.remove(phrase)
    return names_of(scene, things)[0]

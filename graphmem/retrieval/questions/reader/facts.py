"""Questions about stated facts: the relation that the words name, and the side that each name is on."""

from typing import NamedTuple

from graphmem.core.records import Entity, FactRecord, Thing
from graphmem.core.values import fold
from graphmem.engine.text.tokenizer import term
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.executor.wording import listed
from graphmem.retrieval.questions.reader.grounding import Fields, filters_of, name_of
from graphmem.retrieval.questions.reader.heads import AUXILIARIES, Head
from graphmem.retrieval.questions.reader.names import words_of
from graphmem.retrieval.questions.reader.tagging import synonyms
from graphmem.retrieval.questions.reader.tokens import Token, Tokens, use
from graphmem.retrieval.questions.reader.vocabulary import Tag
from graphmem.semantic.facts.triple_index import TripleIndex

# The entities that "I" and "my" may mean.
_SELF = ("user", "me", "i")
_THIRD_PERSON = ("she", "he")
_LINKS = {"in", "at", "on", "for", "with", "to", "from", "as", "by", "of"}
_COPULAS = {"is", "are", "was", "has", "have", "had"}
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
    said: list[Token]


def fact_query(scene: Scene, tokens: Tokens, head: Head) -> Fields | None:
    """None if the words name no relation of the entities that they name."""
    if not len(scene.snapshot.index.of_type("fact")):
        return None
    table = scene.snapshot.view(TripleIndex)
    names = [token for token in tokens.find(Tag.NAME) if _in_facts(table, token)]
    if (
        not any(token.is_exact for token in names)
        or tokens.has(Tag.SELF)
        or any(t.article == "my" for t in tokens.tokens)
    ):
        names = sorted([*names, *_speaker(scene, tokens, table)], key=tokens.position)
    names = names or _third_person(scene, tokens, table)
    if head.want in ("time", "day"):
        _moving_as_living(tokens)
    relation = _relation(table, tokens, head, names)
    if relation is None:
        return None
    if head.want == "whether" and len(names) == 1:
        # The other side may be a known name that no fact has.
        others = [t for t in tokens.find(Tag.NAME) if t.is_exact and isinstance(t.things[0], Entity)]
        names = sorted({*names, *others}, key=tokens.position)
    names = [token for token in names if token not in relation.said or token.tag != Tag.NAME]
    use(*relation.said)
    fields: Fields = {"relation": relation.name}
    for mark in tokens.take(Tag.BEFORE, Tag.AFTER):
        if (anchor := tokens.next(mark, Tag.AT, Tag.MOVE, Tag.SELF)) in names:
            names.remove(anchor)
            fields[mark.tag.name.lower()] = {"entities": [_name(scene, anchor)]}
        elif mark.tag == Tag.BEFORE:
            fields["pick"] = "previous"
        else:
            raise Declined("“After” needs a name to follow it")
    if not 1 <= len(names) <= 2:
        return None
    if names[0].words in _THIRD_PERSON:
        _narrow(table, names[0], relation, fields.get("pick") == "previous" or tokens.has(Tag.FORMERLY))
    sides = ("subject", "object") if _is_subject(tokens, names[0], relation) else ("object", "subject")
    fields |= {side: _name(scene, token) for side, token in zip(sides, names, strict=False)}
    fields |= filters_of(scene, tokens.find(Tag.PERIOD), [])
    fields |= _asked(tokens, head, relation, fields)
    is_past = fields["want"] == "fact" and any(token.words == "did" for token in tokens.tokens)
    if is_past and not ("pick" in fields or tokens.has(Tag.PERIOD, Tag.BEFORE, Tag.AFTER)):
        # "Where did Ana work?" asks about what is over, if nothing holds.
        holds = any(
            fact.until is None for thing in names[0].things for fact in _facts(table, thing, relation)
        )
        fields |= {} if holds or sides[0] == "object" else {"pick": "in_order"}
    return fields


def _asked(tokens: Tokens, head: Head, relation: _Relation, fields: Fields) -> Fields:
    """The want and the pick."""
    asked: Fields = {"want": "fact", "count": head.counts}
    has_both = "subject" in fields and "object" in fields
    is_dated = _IMPLIED["time"][0] & set(map(term, relation.words)) or relation.words[-1] == "on"
    if head.want in ("whether", "duration"):
        asked["want"] = head.want
        if head.want == "whether" and not has_both and tokens.has(Tag.NAME) and len(tokens.find(Tag.NAME)):
            raise Declined("The fact's other side is not known")
    elif head.want in ("time", "day") and not is_dated:
        ends = tokens.take(Tag.STOP, Tag.LEAVE)
        if not (tokens.take(Tag.SINCE, Tag.START, Tag.MOVE) or ends or has_both):
            raise Declined(f"“{relation.name}” gives no time")
        asked |= {"want": "time"} | ({"edge": "end"} if ends else {})
    elif has_both or head.want in ("count", "share", "difference", "elapsed"):
        raise Declined(f"That can't be asked of “{relation.name}”")
    is_now = tokens.take(Tag.NOW)
    is_perfect = any(token.tag == Tag.HAVE and token is not head.token for token in tokens.tokens[:3])
    is_perfect &= not _COPULAS.isdisjoint(t.words for t in tokens.tokens[:3]) and asked["want"] == "fact"
    if tokens.take(Tag.FORMERLY):
        asked["pick"] = "previous"
    elif picked := tokens.take(Tag.FIRST, Tag.LAST):
        asked["pick"] = picked[0].tag.name.lower()
    elif tokens.take(Tag.IN_ORDER, Tag.EVER) or (
        is_perfect and relation.said[0].words.endswith("ed") and not is_now
    ):
        asked |= {} if "pick" in fields else {"pick": "in_order"}
    elif asked["want"] == "duration" and not has_both:
        asked["pick"] = "last"
    elif asked["want"] == "whether" and head.token.words in ("did", "was", "were", "has", "have"):
        asked |= {} if "pick" in fields else {"pick": "in_order"}
    tokens.take(Tag.THING, Tag.PERSON)
    return asked


def _in_facts(table: TripleIndex, token: Token) -> bool:
    things = [t for t in token.things if table.size((t.seq, None, None)) or table.size((None, None, t.seq))]
    token.things = things or token.things
    return bool(things)


def _speaker(scene: Scene, tokens: Tokens, table: TripleIndex) -> list[Token]:
    """A token for "I" or "my", if the space has an entity for the user."""
    mine = next((t for t in tokens.tokens if t.words in ("i", "me", "user") or t.article == "my"), None)
    things = next((found for name in _SELF if (found := scene.snapshot.labelled(name, Entity))), None)
    if mine is None or things is None:
        return []
    token = Token(Tag.SELF, "i", sentence=mine.sentence, owns=mine.article == "my", things=list(things))
    tokens.tokens.insert(tokens.position(mine), token)
    return [token] if _in_facts(table, token) else []


def _third_person(scene: Scene, tokens: Tokens, table: TripleIndex) -> list[Token]:
    """A token for "she" or "he" that may mean any subject, if there are few."""
    token = next((token for token in tokens.tokens if token.words in _THIRD_PERSON), None)
    if token is None or len(table.facts) > _MOST_FACTS_READ:
        return []
    subjects = sorted({fact.subject for fact in table.facts.values()})
    token.things = [scene.snapshot.thing(seq) for seq in subjects]
    return [token] if len(subjects) <= _MOST_MEANT else []


def _narrow(table: TripleIndex, pronoun: Token, relation: _Relation, is_of_the_past: bool) -> None:
    """It means those of whom the question can be asked."""
    pronoun.things = [
        thing
        for thing in pronoun.things
        if any(fact.until is not None or not is_of_the_past for fact in _facts(table, thing, relation))
    ]
    if not pronoun.things:
        raise Declined(f"What “{pronoun.words}” stands for is not known")


def _facts(table: TripleIndex, subject: Thing, relation: _Relation) -> list[FactRecord]:
    return [table.facts[seq] for seq in table.timeline(subject.seq, fold(relation.name))]


def _moving_as_living(tokens: Tokens) -> None:
    """Whoever moved to Berlin began to live in Berlin."""
    for move in tokens.find(Tag.MOVE):
        if (link := tokens.next(move)).words == "to":
            move.terms, link.words = (term("live"),), "in"


def _relation(table: TripleIndex, tokens: Tokens, head: Head, names: list[Token]) -> _Relation | None:
    """Of the names' relations, the one with the most words, all of which the question has."""
    known = {
        table.facts[seq].relation
        for token in names
        for thing in token.things[:_MOST_MEANT]
        for pattern in ((thing.seq, None, None), (None, None, thing.seq))
        for seq in table.candidates(pattern)[-_MOST_FACTS_READ:]
    }
    free = [token for token in tokens.tokens if not (token in names and token.is_exact)]
    fits = [(fit, name) for name in sorted(known) if (fit := _fit(name, free, head))]
    best = max((fit[0] for fit, _ in fits), default=None)
    found = [_Relation(name, words_of(name), fit[1]) for fit, name in fits if fit[0] == best]
    if len(found) > 1:
        raise Declined(f"That could mean {listed([relation.name for relation in found], 'or')}")
    return found[0] if found else None


def _fit(relation: str, tokens: list[Token], head: Head) -> tuple[tuple[int, int], list[Token]] | None:
    """How many of the relation's words were said, how many of them exactly, and the tokens."""
    words = words_of(relation)
    implied, links = _IMPLIED.get(head.want, (set(), set()))
    content = [term(word) for word in words if word not in _LINKS | _COPULAS] or [term(words[0])]
    said, exact = list[Token](), 0
    for wanted in content:
        others = {key[0] for key in synonyms((wanted,)) if len(key) == 1}
        own = [token for token in tokens if wanted in token.terms]
        found = own or [
            t for t in tokens if others & set(t.terms) or _role(t) == wanted or f"{t.words}er" == wanted
        ]
        if not found and wanted not in implied:
            return None
        said, exact = [*said, *found[:1]], exact + bool(own)
    link, spoken = words[-1], {word for token in tokens for word in token.words.split()}
    if not said and head.want == "place" and content == ["locat"]:
        said = [head.token]
    if not said:
        return None
    if link in _LINKS - {"of", "by"} and link not in spoken | links:
        # Whoever works with Ana doesn't work for her.
        is_role = any(
            token.words.endswith(_OF_ROLES) or token.words in ("wife", "husband", "spouse") for token in said
        )
        if not (is_role and link != "with") and not ({link} | spoken) >= {"at", "for"}:
            return None
    return (len(said), exact + (link in spoken)), said


def _role(token: Token) -> str:
    """The verb of "owner" or "director"."""
    return term(token.words.removesuffix("s")[:-2]) if token.words.endswith(_OF_ROLES[:4]) else ""


def _is_subject(tokens: Tokens, name: Token, relation: _Relation) -> bool:
    """Whether the name is the fact's subject.

    The holder of a role is who does the verb, or is the noun: the manager. A relation such as `manages` or
    `manager_of` has it as its subject, and one such as `manager` or `managed_by` as its object.
    """
    word, words = relation.said[0], relation.words
    first, last = sorted((tokens.position(name), tokens.position(word)))
    between = tokens.tokens[first + 1 : last]
    comes_first = tokens.position(name) < tokens.position(word)
    is_noun = (comes_first and name.owns) or (not comes_first and any(t.tag == Tag.OF for t in between))
    is_noun_of = (
        comes_first
        and not name.owns
        and any(t.tag == Tag.OF for t in tokens.following(relation.said[-1])[:1])
    )
    is_passive = any(t.words == "by" for t in tokens.following(word)[:1])
    # In "what currency does France use", the name comes later and is the subject all the same.
    acts = comes_first or any(t.tag in AUXILIARIES for t in between) or word.tag == Tag.WHERE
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


def _name(scene: Scene, token: Token) -> str:
    labels = list(dict.fromkeys(thing.label for thing in token.things))
    if len(labels) > 1:
        raise Declined(f"“{token.words}” could mean {listed(labels, 'or')}")
    use(token)
    return name_of(scene, token.things[0], token.things)

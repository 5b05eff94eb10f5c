"""Reading a question: each kind of question has a rule, and the first that applies makes the query."""

from collections.abc import Callable
from datetime import timedelta

from graphmem.core.errors import InvalidInput
from graphmem.core.records import Entity
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader.composing import Composer
from graphmem.retrieval.questions.reader.facts import fact_query
from graphmem.retrieval.questions.reader.grounding import Fields, filters_of, ground, settle, slot
from graphmem.retrieval.questions.reader.heads import Head, head_of
from graphmem.retrieval.questions.reader.objects import object_query
from graphmem.retrieval.questions.reader.sensors import reading_query
from graphmem.retrieval.questions.reader.subjects import anchor_of
from graphmem.retrieval.questions.reader.tagging import tagged
from graphmem.retrieval.questions.reader.tokens import Token, Tokens, use
from graphmem.retrieval.questions.reader.vocabulary import Tag
from graphmem.retrieval.questions.schema import Query

# A rule gives None for a question that is not of its kind, and raises `Declined` for one that it can't read.
Rule = Callable[[Scene, Tokens, Head], Fields | None]

_ANY = {"count": True, "test": {"op": ">=", "value": 1}}


def read(scene: Scene, text: str) -> Query:
    """Raises `Declined` unless every word that matters is accounted for."""
    if query := object_query(scene, text):
        return query
    tokens = tagged(scene.snapshot, text, scene.snapshot.when(scene.now))
    ground(scene, tokens)
    head, reasons = head_of(tokens), list[Declined]()
    for rule in RULES:
        own = Tokens([Token(**vars(token)) for token in tokens.tokens])
        try:
            fields = rule(scene, own, head._replace(token=own.tokens[tokens.position(head.token)]))
            if fields is not None:
                own.check_used()
                return Query(**{name: value for name, value in fields.items() if value is not None})
        except Declined as reason:
            reasons.append(reason)
        except InvalidInput as error:
            reasons.append(Declined(f"Its parts make no query ({error})"))
    raise reasons[0]


def _notes(scene: Scene, tokens: Tokens, head: Head) -> Fields | None:
    if not tokens.take(Tag.SAY):
        return None
    tokens.check_known()
    settle(tokens)
    fields: Fields = {"want": "notes"}
    for token in tokens.take(Tag.NAME):
        before = tokens.tokens[: tokens.position(token)][-1]
        is_topic = before.words.endswith(("about", "regarding", "concerning")) or (before.tag == Tag.SAY)
        role = "entities" if is_topic else "actor"
        if role in fields or not (
            is_topic or (isinstance(token.things[0], Entity) and scene.is_person(token.things[0]))
        ):
            raise Declined(f"What “{token.words}” has to do with the notes couldn't be told")
        if before.words in ("with", "to") or before.terms == ("tell",):
            raise Declined("To whom a note was said is not known")
        fields[role] = [token.things[0].label] if is_topic else token.things[0].label
    if (
        any(token.words in ("i", "you") for token in tokens.tokens[tokens.position(head.token) :])
        and "actor" not in fields
    ):
        fields |= _speaker(scene, tokens)
    periods = tokens.find(Tag.PERIOD)
    fields |= filters_of(scene, periods, [])
    picks = tokens.take(Tag.FIRST, Tag.LAST, Tag.LATEST)
    if any("time" in token.words for token in picks) or any(
        tokens.next(t).terms[:1] in (("convers",), ("chat",), ("discuss",), ("topic",)) and t.article
        for t in picks
    ):
        raise Declined("Where one conversation ends and the next begins is not known")
    fields |= {"pick": "first" if picks[0].tag == Tag.FIRST else "last"} if picks else {}
    if not (periods or picks):
        raise Declined("Notes are listed for a period, and found by their words with recall")
    tokens.take(Tag.THING, Tag.DAY, Tag.WHAT)
    if len(periods) == 1 and periods[0].words.endswith(("day ago", "days ago")):
        fields |= _counted_back(scene, fields)
    if head.want == "whether":
        return fields | _ANY
    if head.want not in ("what", "entity") and not head.counts:
        raise Declined("That can't be asked of notes")
    return fields | {"count": head.counts}


def _speaker(scene: Scene, tokens: Tokens) -> Fields:
    """In a chat of a user and an assistant, "I" and "you" are those two."""
    words = {token.words for token in tokens.tokens}
    if {"i", "you"} <= words and tokens.has(Tag.AND):
        return {}
    name = "user" if "i" in words else "assistant"
    return {"actor": name} if scene.snapshot.labelled(name, Entity) else {}


def _counted_back(scene: Scene, fields: Fields) -> Fields:
    """Counted in whole days that have passed, "ten days ago" reaches into the calendar's eleventh."""
    since, until, day = fields.get("since"), fields.get("until"), timedelta(1)
    if not since or not until or len(scene.snapshot.in_order("note", since, until, scene.stream)):
        return {}
    is_earlier = len(scene.snapshot.in_order("note", since - day, since, scene.stream))
    return {"since": since - day} if is_earlier else {}


def _changes(scene: Scene, tokens: Tokens, head: Head) -> Fields | None:
    found = tokens.take(Tag.CHANGE, Tag.ODD)
    if not found:
        return None
    tokens.check_known()
    settle(tokens)
    names = tokens.find(Tag.NAME)
    if head.want not in ("what", "whether", "entity", "event") or len(set(map(slot, names))) < len(names):
        raise Declined(f"That can't be asked with “{found[0].words}”")
    tokens.take(Tag.THING)
    fields = filters_of(scene, tokens.find(Tag.NAME, Tag.PERIOD), [])
    fields["want"] = "unusual" if any(token.tag == Tag.ODD for token in found) else "changes"
    return fields | (_ANY if head.want == "whether" else {"count": head.counts})


def _prediction(scene: Scene, tokens: Tokens, head: Head) -> Fields | None:
    is_past = any(token.words in ("did", "was", "were", "happened", "came") for token in tokens.tokens)
    if not tokens.has(Tag.WILL, Tag.NEXT) or is_past:
        return None
    tokens.check_known()
    settle(tokens)
    use(*tokens.find(Tag.WILL, Tag.NEXT, Tag.USUALLY, Tag.MOST, Tag.MOVE, Tag.PUT))
    fields = anchor_of(scene, tokens)
    fields |= filters_of(scene, tokens.find(Tag.NAME), [])
    if head.want not in ("what", "event", "place") or ("entities" in fields and head.want != "place"):
        raise Declined("Only the next event or place can be predicted")
    return (
        fields
        | {"want": "next"}
        | ({"of": "visits"} if head.want == "place" and "entities" not in fields else {})
    )


def _observed(scene: Scene, tokens: Tokens, head: Head) -> Fields:
    return Composer(scene, tokens, head).query()


RULES: tuple[Rule, ...] = (fact_query, _notes, _changes, _prediction, reading_query, _observed)

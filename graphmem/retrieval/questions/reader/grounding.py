"""Grounding: which things each name means, and the filters that names, states and periods make."""

from dataclasses import replace
from datetime import datetime, time, timedelta, tzinfo
from itertools import pairwise
from typing import Any, get_args

from graphmem.core.records import Entity, Event, Location, Thing
from graphmem.core.times import EPOCH
from graphmem.engine.text.periods import Period, narrowed
from graphmem.engine.text.tokenizer import term
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.executor.wording import listed
from graphmem.retrieval.questions.reader import vocabulary
from graphmem.retrieval.questions.reader.names import Names, key_of, states_of
from graphmem.retrieval.questions.reader.tagging import synonyms
from graphmem.retrieval.questions.reader.tokens import Token, Tokens, use
from graphmem.retrieval.questions.reader.vocabulary import Tag
from graphmem.retrieval.questions.schema import Weekday

Fields = dict[str, Any]

SLOTS = {"entity": "entities", "event": "events", "location": "locations"}
_BEFORE_PLACE = (Tag.AT, Tag.GO, Tag.ARRIVE, Tag.LEAVE, Tag.AWAY, Tag.HOLD)
_ESSENTIAL = set(key_of(vocabulary.ESSENTIAL_WORDS))
_JOINERS = (Tag.AND, Tag.OR, Tag.THAN, Tag.BEFORE, Tag.AFTER, Tag.WHILE, Tag.WHEN)


def ground(scene: Scene, tokens: Tokens) -> None:
    """Leaves each name with things of one kind. Words that are parts of one name become one token."""
    names, periods = scene.snapshot.view(Names), tokens.find(Tag.PERIOD)
    # A week that is compared with a day stays a week.
    if (
        len(periods) > 2
        or all(t.value.length != timedelta(7) for t in periods)
        or not tokens.has(Tag.THAN, Tag.OR)
    ):
        _place_weekdays(periods, scene.snapshot.zone)
    for token in tokens.find(Tag.NAME):
        token.things = _likeliest(scene, names, tokens, token)
    for one, other in pairwise(tokens.find(Tag.NAME)):
        between = tokens.tokens[tokens.position(one) : tokens.position(other)]
        shared = [thing for thing in one.things if thing in other.things]
        if shared and not any(token.tag in _JOINERS for token in between):
            # "watch the most TV", "work on the computer"
            other.things, other.is_exact = shared, one.is_exact or other.is_exact
            other.is_group |= one.is_group
            one.tag, one.things = Tag.FILLER, []


def _place_weekdays(periods: list[Token], zone: tzinfo) -> None:
    """In "Monday or Tuesday last week", both days are that week's."""
    loose = [token for token in periods if token.value.any_week]
    weeks = [
        t for t in periods if t not in loose and "week" in t.words.split() and t.value.length is not None
    ]
    if not loose or len(weeks) != 1:
        return
    week = weeks[0].value
    if week.length > timedelta(2):
        weeks[0].tag = Tag.FILLER
    else:
        monday = datetime.combine(week.since - timedelta(week.since.weekday()), time())
        week = replace(week, since=monday, until=monday + timedelta(7))
    for token in loose:
        if (day := narrowed(token.value, week, zone)) is None:
            raise Declined(f"“{token.words}” is not in “{weeks[0].words}”")
        token.value = day


def settle(tokens: Tokens) -> None:
    """Declines a name that could mean several things, unless the words ask for all of them."""
    for token in tokens.find(Tag.NAME):
        labels = list(dict.fromkeys(thing.label for thing in token.things))
        before = tokens.tokens[: tokens.position(token)][-1:]
        is_plural = token.words.endswith("s") and not any(label.lower().endswith("s") for label in labels)
        is_any = token.article in ("a", "an") or any(t.tag in (Tag.ANY, Tag.WHAT, Tag.EVERY) for t in before)
        said = {word for each in tokens.tokens for word in each.terms}
        said |= {term(word) for word in ("come", "return", "get")} if tokens.has(Tag.ARRIVE) else set()
        if not token.is_exact and all(_ESSENTIAL & set(key_of(label)) - said for label in labels):
            raise Declined(f"“{token.words}” is not the same as {listed(labels, 'or')}")
        is_one_kind = len({thing.kind for thing in token.things}) == 1
        token.is_group = len(labels) > 1 and (token.is_group or is_plural or is_any)
        # Places that differ only by their numbers are one to whoever asks.
        is_alike = token.is_exact and len({key_of(label.rstrip("0123456789")) for label in labels}) == 1
        if not is_one_kind or (len(labels) > 1 and not token.is_group and not is_alike):
            raise Declined(f"“{token.words}” could mean {listed(labels, 'or')}")


def slot(token: Token) -> str:
    """Which filter the token sets. Two of one slot are alternatives."""
    if token.tag == Tag.PERIOD:
        return "days" if token.value.is_dated or token.value.weekdays else "hours"
    return SLOTS[token.things[0].kind] if token.tag == Tag.NAME else "state"


def filters_of(scene: Scene, tokens: list[Token], entities: list[Entity]) -> Fields:
    """`entities` are those whose states the words may name."""
    fields: Fields = {}
    for token in tokens:
        if token.tag == Tag.NAME:
            known = fields.setdefault(slot(token), [])
            known += [
                name for thing in token.things if (name := name_of(scene, thing, token.things)) not in known
            ]
    states = {_state(scene, token, entities) for token in tokens if token.tag == Tag.STATE}
    if len(states) > 1:
        raise Declined("Only one state can be asked about at a time")
    use(*tokens)
    fields |= {"state": states.pop()} if states else {}
    return fields | _time_fields(
        [token.value for token in tokens if token.tag == Tag.PERIOD], scene.snapshot.zone
    )


def name_of(scene: Scene, thing: Thing, meant: list[Thing]) -> str:
    """Its label, unless that also names something that is not meant."""
    bearers = scene.snapshot.named(thing.label, type(thing))
    return thing.label if all(other in meant for other in bearers) else thing.id


def entities_in(tokens: list[Token]) -> list[Entity]:
    return [thing for token in tokens for thing in token.things if isinstance(thing, Entity)]


def state_named(entities: list[Entity], word: str) -> str | None:
    """The entities' own spelling of a state."""
    own = {key_of(state): state for entity in entities for state in states_of(entity)}
    similar = next((more for said, more in vocabulary.STATE_SYNONYMS.items() if term(said) == term(word)), "")
    for pair in vocabulary.OPPOSITE_STATES:
        if any(key_of(state) in own for state in pair):
            own = {key_of(state): state for state in pair} | own
    return next((own[key] for key in map(key_of, [word, *similar.split(",")]) if key in own), None)


def _state(scene: Scene, token: Token, entities: list[Entity]) -> str:
    if not entities:
        # Of anything, only the very word is a state: a lamp that is on is not open.
        holders = sorted(scene.snapshot.view(Names).states.get(token.terms, ()))
        entities = scene.snapshot.nodes(holders[:1])
    if (state := state_named(entities, token.words)) is None:
        whose = listed([entity.label for entity in entities], "or") or "anything"
        raise Declined(f"The state “{token.words}” has never been observed of {whose}")
    return state


def _time_fields(periods: list[Period], zone: tzinfo) -> Fields:
    if not periods:
        return {}
    period: Period | None = periods[0]
    for other in periods[1:]:
        period = period and (narrowed(period, other, zone) or _between(period, other))
    if period is None:
        raise Declined("The times in the question don't make one period")
    fields: Fields = {"since": period.since, "until": period.until}
    if period.is_moment:
        fields = {"at": period.since}
    if period.hours:
        fields["hours"] = tuple((EPOCH + timedelta(seconds=edge)).time() for edge in period.hours)
        if period.hours[0] != period.hours[1] and fields["hours"] == (time(), time()):
            del fields["hours"]
    fields["weekdays"] = [get_args(Weekday)[day] for day in period.weekdays]
    return {name: value for name, value in fields.items() if value}


def _between(one: Period, other: Period) -> Period | None:
    """The period between two limits: "after Monday, before Friday"."""
    opens, closes = (one, other) if one.until is None else (other, one)
    is_pair = opens.since and not opens.until and closes.until and not closes.since
    return replace(opens, until=closes.until) if is_pair and not (one.hours or other.hours) else None


def _likeliest(scene: Scene, names: Names, tokens: Tokens, token: Token) -> list[Thing]:
    things, before = token.things, tokens.previous(token)
    wants_place = before.tag in _BEFORE_PLACE or tokens.next(token).tag == Tag.HOLD
    if wants_place and before.words != "on" and not token.is_exact and not _of_kind(things, Location):
        # "At work" is the workplace, though "work" is a word of two events.
        others = {seq for key in synonyms(token.terms) for seq in names.parts.get(key, ())}
        things = _of_kind(scene.snapshot.nodes(sorted(others)), Location) or things
    if wants_place and _of_kind(things, Location):
        things = _of_kind(things, Location)
    elif token.is_exact:
        things = _of_kind(things, Entity) or _of_kind(things, Event) or things
    # The event "Kitchen Fridge used" says no more than the entity that it is named after.
    terms = {thing.seq: set(names.keys[thing.seq][0]) for thing in things}
    plain = [terms[thing.seq] for thing in things if not isinstance(thing, Event)]
    things = [t for t in things if not isinstance(t, Event) or not any(own < terms[t.seq] for own in plain)]
    # A whole name by another word, as "main door" for "front door", comes before a part of a name.
    whole = {seq for key in synonyms(token.terms) for seq in names.whole.get(key, ())}
    is_own_word = any(token.terms[0] in own for own in terms.values())
    return things if is_own_word else [thing for thing in things if thing.seq in whole] or things


def _of_kind(things: list[Thing], kind: type[Thing]) -> list[Thing]:
    return [thing for thing in things if isinstance(thing, kind)]

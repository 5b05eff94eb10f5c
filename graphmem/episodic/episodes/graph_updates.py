"""Graph updates: what each observation adds to the counts, and the changes that it reveals."""

import re

from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, Entity, Event, Location, Seen, Step, Stream
from graphmem.core.times import SECOND
from graphmem.core.values import fold
from graphmem.engine.index.name_index import by_change
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import create, parts_of

# An event involves the first few entities of its observation, not everything in a camera's view.
MAX_INVOLVED = 8
# Free-form states must not grow an entity without bound.
MAX_STATES = 64
MAX_MOVE_EVENTS = 64
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
# A regular is seen on at least this share of the visits to a location.
REGULAR_SHARE = 0.5
MAX_REGULARS = 100

STATE_CHANGE, MOVE, VANISHING, RETURN = "state_change", "moved", "vanished", "appeared"


def learn(draft: Draft, stream: Stream, step: Step) -> None:
    """Also fills in the step's visit, link and noticed events."""
    if step.place not in (NOWHERE, stream.place):
        _start_visit(draft, stream, step)
    step.visit = stream.visit
    for seen in step.sightings:
        _learn_sighting(draft, step, seen)
    if step.events or step.noticed:
        _learn_events(draft, stream, step)


def involved(step: Step) -> list[int]:
    """The entities that the caller's events involve."""
    return [seen.entity for seen in step.sightings[:MAX_INVOLVED]]


def typical_state(entity: Entity) -> str | None:
    """The most reported. A sensor that reports only changes ties them, so then the one that lasts longest."""
    counts = entity.state_counts
    least = max(counts.values(), default=0) - 1
    close = [state for state, count in counts.items() if count >= least]
    return max(
        close, key=lambda state: (entity.state_micros.get(state, 0) // SECOND, counts[state]), default=None
    )


def credit_state(entity: Entity, micros: int) -> None:
    if entity.state is not None and entity.state in entity.state_counts and micros > 0:
        entity.state_micros[entity.state] = entity.state_micros.get(entity.state, 0) + micros


def _start_visit(draft: Draft, stream: Stream, step: Step) -> None:
    if stream.place != NOWHERE:
        draft.count(stream.place, EdgeType.LEADS_TO, step.place, step.time)
    location: Location = draft.edit(draft.thing(step.place), step.time)
    if location.regulars:
        least = REGULAR_SHARE * location.visit_count
        location.regulars = [
            entity
            for entity in location.regulars
            if draft.weight(entity, EdgeType.TYPICAL_IN, step.place) >= least
        ]
    location.visit_count += 1
    stream.place = step.place
    stream.visit += 1


def _learn_sighting(draft: Draft, step: Step, seen: Seen) -> None:
    entity: Entity = draft.edit(draft.thing(seen.entity), step.time)
    if entity.state is not None and entity.seen_at is not None:
        credit_state(entity, min(step.time - entity.seen_at, round(draft.settings.max_gap_seconds * SECOND)))
    if isinstance(seen.state, str):
        seen.state = _count_state(entity, seen.state)
    if not seen.present:
        seen.place = _gone_from(draft, entity, seen.place)
        if seen.place != NOWHERE:
            draft.edit(draft.thing(seen.place)).searched = True
    elif seen.place != NOWHERE:
        _count_visit(draft, entity, step, seen.place)
    if seen.properties:
        entity.properties.update(seen.properties)
    if seen.position is not None or entity.position is not None:
        _learn_position(entity, seen)
    if entity.seen_at is not None and step.time < entity.seen_at:
        if entity.seen_at - step.time <= draft.settings.late_seconds * SECOND:
            # Newer word has already arrived. History will still show this one in its place.
            return
        # A backfill begins, and what is believed of the present says nothing about it.
        entity.state, entity.place, entity.present, entity.placed_at = None, NOWHERE, True, None
    entity.seen_at = step.time
    if isinstance(seen.state, str) and seen.state != entity.state:
        if entity.state is not None:
            # States that never come again, such as a button's times, share one event.
            named = _is_a_name(entity, entity.state) and _is_a_name(entity, seen.state)
            _notice(
                draft, step, entity, STATE_CHANGE, *((entity.state, seen.state) if named else (None, None))
            )
        entity.state = seen.state
    if seen.place != NOWHERE and (seen.present or seen.place == entity.place):
        _follow(draft, step, entity, seen)


def _learn_position(entity: Entity, seen: Seen) -> None:
    """A position holds until another is given, or the entity is found to be gone or in another place."""
    if entity.positioned_at is not None and seen.until < entity.positioned_at:
        return
    if seen.present and seen.position is not None:
        entity.position, entity.positioned_at, entity.vantage = seen.position, seen.until, seen.vantage
    elif (NOWHERE in (seen.place, entity.place) or seen.place == entity.place) != seen.present:
        entity.position, entity.positioned_at, entity.vantage = None, seen.until, None


def _is_a_name(entity: Entity, state: str) -> bool:
    return state in entity.state_counts and not _TIMESTAMP.match(state)


def _count_state(entity: Entity, state: str) -> str:
    """Returns the spelling in which the entity first reported this state."""
    counts = entity.state_counts
    if state not in counts:
        state = next((known for known in counts if fold(known) == fold(state)), state)
    if state in counts or len(counts) < MAX_STATES:
        counts[state] = counts.get(state, 0) + 1
        entity.typical_state = typical_state(entity)
    return state


def _gone_from(draft: Draft, entity: Entity, looked_in: int) -> int:
    """Looking in the kitchen ends a stay on its shelf, but not one in the office."""
    if entity.place == NOWHERE or looked_in in (NOWHERE, entity.place, entity.seen_from):
        return looked_in if entity.place == NOWHERE else entity.place
    return entity.place if entity.place in parts_of(draft, [draft.thing(looked_in)]) else looked_in


def _count_visit(draft: Draft, entity: Entity, step: Step, place: int) -> None:
    mark = step.stream, step.visit, place
    if mark in entity.counted:
        return
    entity.counted = [c for c in entity.counted if c[0] != step.stream or c[1] == step.visit] + [mark]
    draft.count(entity.seq, EdgeType.TYPICAL_IN, place, step.time)
    location: Location = draft.thing(place)
    if (
        place == step.place
        and entity.seq not in location.regulars
        and len(location.regulars) < MAX_REGULARS
        and draft.weight(entity.seq, EdgeType.TYPICAL_IN, place) >= REGULAR_SHARE * location.visit_count
    ):
        draft.edit(location).regulars.append(entity.seq)


def _follow(draft: Draft, step: Step, entity: Entity, seen: Seen) -> None:
    """Credit the time since the last sighting to where the entity was, and notice if it has left."""
    if entity.place != NOWHERE and entity.present and entity.placed_at is not None:
        spent = min(step.time - entity.placed_at, round(draft.settings.max_gap_seconds * SECOND))
        if spent > 0:
            draft.count(entity.seq, EdgeType.TYPICAL_IN, entity.place, step.time, 0, spent)
    if seen.quiet:
        pass
    elif entity.place not in (NOWHERE, seen.place):
        _notice_move(draft, step, entity, seen.place)
    elif entity.place != NOWHERE and seen.present and not entity.present:
        _notice(draft, step, entity, RETURN, None, seen.place)
    elif entity.present and not seen.present:
        _notice(draft, step, entity, VANISHING, seen.place, None)
    entity.place, entity.present, entity.placed_at = seen.place, seen.present, step.time
    entity.seen_from = step.place


def _notice_move(draft: Draft, step: Step, entity: Entity, place: int) -> None:
    """The pairs of places grow as their square, so past a limit a new pair names only where it led."""
    before: int | None = entity.place
    if not draft.lookup(by_change(entity.seq, MOVE, before, place), Event):
        if entity.move_events < MAX_MOVE_EVENTS:
            entity.move_events += 1
        else:
            before = None
    _notice(draft, step, entity, MOVE, before, place)


def change_label(
    draft: Draft, entity: Entity, kind: str, before: str | int | None, after: str | int | None
) -> str:
    old, new = (draft.label(side) if isinstance(side, int) else side for side in (before, after))
    if kind == STATE_CHANGE:
        return f"{entity.label} changed" if after is None else f"{entity.label} {old} → {new}"
    if kind == MOVE:
        return f"{entity.label} moved {'' if before is None else f'from {old} '}to {new}"
    return f"{entity.label} gone from {old}" if kind == VANISHING else f"{entity.label} back in {new}"


def relabel_changes(draft: Draft) -> None:
    """A noticed event's label holds the names of its entity and places."""
    if renamed := {thing.seq for thing in draft.relabelled()}:
        for event in draft.nodes(sorted(draft.index.things.keys() | draft.written.keys())):
            if isinstance(event, Event) and not renamed.isdisjoint(
                (event.subject, event.before, event.after)
            ):
                event = draft.edit(event)
                change = event.event_type, event.before, event.after
                event.label = change_label(draft, draft.thing(event.subject), *change)
                draft.renamed(event)


def _notice(
    draft: Draft, step: Step, entity: Entity, kind: str, before: str | int | None, after: str | int | None
) -> None:
    event = change_event(draft, entity, kind, before, after, step.time)
    step.noticed.append(event.seq)
    draft.count(event.seq, EdgeType.INVOLVES, entity.seq, step.time)


def change_event(
    draft: Draft, entity: Entity, kind: str, before: str | int | None, after: str | int | None, time: int
) -> Event:
    """The event that stands for this change of the entity, made if it is new."""
    if known := draft.lookup(by_change(entity.seq, kind, before, after), Event):
        return known[0]
    label = change_label(draft, entity, kind, before, after)
    return create(draft, Event, label, time, event_type=kind, subject=entity.seq, before=before, after=after)


def _learn_events(draft: Draft, stream: Stream, step: Step) -> None:
    for event in step.events + step.noticed:
        draft.edit(draft.thing(event), step.time).pattern_count += 1
    for event in step.events:
        for entity in involved(step):
            draft.count(event, EdgeType.INVOLVES, entity, step.time)
    for event in step.chain:
        if stream.last_event != NOWHERE:
            draft.count(stream.last_event, EdgeType.FOLLOWED_BY, event, step.time)
        stream.last_event = event
    stream.link += 1
    step.link = stream.link

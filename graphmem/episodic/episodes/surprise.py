"""Surprise: how unexpected an observation is, given the counts so far."""

from collections.abc import Iterator
from math import prod

from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, Entity, Seen, Step, Stream
from graphmem.core.values import fold
from graphmem.engine.transactions.draft import Draft

# After this many chances, something that has never happened has a surprise of a half.
HALF_SURE = 2
# An event or a place that is known, only not in this order, is less of a surprise than a new one.
KNOWN_ELSEWHERE = 0.7
UNEXPECTED = 0.6


def surprise(draft: Draft, stream: Stream, step: Step) -> tuple[float, list[int]]:
    """From 0 to 1, and the things that were unexpected. It runs before the step is learned.

    The oddest sighting, the oddest event and the move count as independent causes of surprise.
    """
    causes = [{seen.entity: _of_sighting(draft, seen) for seen in step.sightings}]
    if step.events or step.place != NOWHERE:
        causes += dict(_of_events(draft, stream, step)), dict(_of_move(draft, stream, step))
    calm = prod(1 - max(scores.values()) for scores in causes if scores)
    return 1.0 - calm, [seq for scores in causes for seq, score in scores.items() if score >= UNEXPECTED]


def _rarity(times: float, chances: float) -> float:
    """Of what has happened so many `times`. It is 0 without any chances, or if it happened at each."""
    return max(chances - times, 0) / (chances + HALF_SURE) / (1 + times)


def _of_sighting(draft: Draft, seen: Seen) -> float:
    entity: Entity = draft.thing(seen.entity)
    return max(_of_place(draft, entity, seen), _of_state(entity, seen))


def _of_place(draft: Draft, entity: Entity, seen: Seen) -> float:
    if seen.place == NOWHERE or seen.quiet or (seen.place, seen.present) == (entity.place, entity.present):
        return 0.0
    visits = draft.thing(seen.place).visit_count
    here = draft.weight(entity.seq, EdgeType.TYPICAL_IN, seen.place)
    if not seen.present:
        return _rarity(max(visits - here, 0), max(visits, here)) if seen.place == entity.place else 0.0
    elsewhere = 0 if entity.place == NOWHERE else draft.weight(entity.seq, EdgeType.TYPICAL_IN, entity.place)
    return _rarity(here, max(visits, elsewhere))


def _of_state(entity: Entity, seen: Seen) -> float:
    if not isinstance(seen.state, str) or seen.state == entity.state:
        return 0.0
    times = sum(count for state, count in entity.state_counts.items() if fold(state) == fold(seen.state))
    return KNOWN_ELSEWHERE * _rarity(times, sum(entity.state_counts.values()))


def _of_events(draft: Draft, stream: Stream, step: Step) -> Iterator[tuple[int, float]]:
    previous = stream.last_event
    # The latest event has not had its chance to be followed yet.
    chances = draft.thing(previous).pattern_count - 1 if step.events and previous != NOWHERE else 0
    for event in step.events:
        times = 0 if previous == NOWHERE else draft.weight(previous, EdgeType.FOLLOWED_BY, event)
        if draft.thing(event).pattern_count:
            yield event, KNOWN_ELSEWHERE * _rarity(times, chances)
        else:
            yield event, _rarity(0, max(chances, 0))
        previous, chances = event, max(chances, draft.thing(event).pattern_count)


def _of_move(draft: Draft, stream: Stream, step: Step) -> Iterator[tuple[int, float]]:
    if stream.place != NOWHERE and step.place not in (NOWHERE, stream.place):
        times = draft.weight(stream.place, EdgeType.LEADS_TO, step.place)
        known = KNOWN_ELSEWHERE if draft.thing(step.place).visit_count else 1
        yield step.place, known * _rarity(times, draft.thing(stream.place).visit_count - 1)

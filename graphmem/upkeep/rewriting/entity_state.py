"""Entity state: what is believed of an entity, rebuilt from the sightings that an edit leaves."""

from collections.abc import Mapping

import numpy as np

from graphmem.core.geometry import separation
from graphmem.core.records import NOWHERE, Entity, Step
from graphmem.engine.transactions.draft import Draft
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.graph_updates import MAX_STATES, typical_state
from graphmem.episodic.episodes.step_index import StepIndex
from graphmem.episodic.episodes.tracks import Sightings
from graphmem.episodic.history.past_positions import last_positioned

# By step number: its replacement, or None to remove it.
Edits = Mapping[int, Step | None]


def sightings_after(
    history: StepIndex, entity: int, edits: Edits, changed: list[Step] | None = None
) -> Sightings:
    """The entity's track as the edits leave it, unsorted.

    `changed` holds every edited step that sights it.
    """
    track = history.entity(entity)
    kept = track.cells[
        :, ~np.isin(track.steps, list(edits) if changed is None else [s.number for s in changed])
    ]
    steps = edits.values() if changed is None else [step for step in changed if edits[step.number] is step]
    new = [
        history.row_of(step, seen)
        for step in steps
        if step
        for seen in step.sightings
        if seen.entity == entity
    ]
    return Sightings(np.concatenate([kept, pages.as_table(new, len(kept))], axis=1))


def rebuild_state(
    draft: Draft, entity: Entity, history: StepIndex, changed: list[Step], edits: Edits, max_gap: int
) -> None:
    """`changed` holds the edited steps that sight the entity, as they were and as they will be."""
    track = sightings_after(history, entity.seq, edits, changed)
    # An episode that the caller built teaches nothing.
    track = track.taking(~history.table.has(pages.STATED, track.steps))
    track = track.taking(np.lexsort((track.steps, track.untils)))
    entity.seen_at = track.untils.item(-1) if len(track) else None
    _rebuild_states(entity, history, track, max_gap)
    _rebuild_place(entity, history, track, edits)
    _rebuild_position(entity, history, track, edits)
    _rebuild_properties(entity, history, track, changed, edits)
    visits = np.full(draft.header.counters.get("stream", 0), NOWHERE)
    streams, its_visits = (history.table[column][track.steps] for column in (pages.STREAM, pages.VISIT))
    # As observing leaves them: the marks of each stream's latest visit that saw it.
    np.maximum.at(visits, streams[track.places >= 0], its_visits[track.places >= 0])
    running = (track.places >= 0) & (visits[streams] == its_visits)
    entity.counted = sorted(
        set(zip(*(c[running].tolist() for c in (streams, its_visits, track.places)), strict=True))
    )


def _rebuild_states(entity: Entity, history: StepIndex, track: Sightings, max_gap: int) -> None:
    was_observed = entity.typical_state in entity.state_counts
    entity.state, entity.state_counts, entity.state_micros = None, {}, {}
    if len(told := np.flatnonzero(track.states >= 0)):
        # A sighting's state holds through its repeats, and on to the next sighting.
        spent = track.untils - track.times
        spent[:-1] += np.clip(track.times[1:] - track.untils[:-1], 0, max_gap)
        codes, firsts, which = np.unique(track.states[told], return_index=True, return_inverse=True)
        counts, micros = np.zeros((2, len(codes)), np.int64)
        np.add.at(counts, which, track.details[told] >> pages.COUNT_SHIFT)
        np.add.at(micros, which, np.add.reduceat(spent, told))
        for at in firsts.argsort()[:MAX_STATES].tolist():
            state = history.state_name(codes.item(at))
            entity.state_counts[state] = counts.item(at)
            if micros[at]:
                entity.state_micros[state] = micros.item(at)
        entity.state = history.state_name(track.states.item(told[-1]))
    if was_observed or entity.state_counts:
        entity.typical_state = typical_state(entity)


def _rebuild_place(entity: Entity, history: StepIndex, track: Sightings, edits: Edits) -> None:
    entity.place, entity.seen_from, entity.present, entity.placed_at = NOWHERE, NOWHERE, True, None
    if len(placed := np.flatnonzero(track.places >= 0)):
        entity.place = track.places.item(placed[-1])
        missed = np.flatnonzero(track.places == pages.absent_from(entity.place))
        last = max(placed.item(-1), missed.item(-1) if len(missed) else 0)
        entity.present, entity.placed_at = last == placed.item(-1), track.untils.item(last)
        new = edits.get(number := track.steps.item(last))
        entity.seen_from = new.place if new else history.table[pages.PLACE].item(number)


def _rebuild_position(entity: Entity, history: StepIndex, track: Sightings, edits: Edits) -> None:
    row, ended = last_positioned(track)
    entity.position = entity.positioned_at = entity.vantage = None
    if row == NOWHERE:
        entity.estimate, entity.left, entity.became = None, None, NOWHERE
        for number in track.steps[track.details & pages.ABSENT == 0][-1:].tolist() if entity.detected else ():
            step = edits.get(number) or history.step(number)
            entity.vantage = next(seen.vantage for seen in step.sightings if seen.entity == entity.seq)
        return
    if entity.left is not None and entity.left.last not in track.untils:
        entity.left = None
    step = edits.get(number := track.steps.item(row)) or history.step(number)
    seen = next(seen for seen in step.sightings if seen.entity == entity.seq)
    entity.positioned_at = seen.until if ended is None else ended
    if ended is None:
        entity.position, entity.vantage, entity.became = seen.position, seen.vantage, NOWHERE
    if estimate := entity.estimate:
        # The tracker goes on from what is left.
        if estimate.last != seen.until or separation(estimate.position, seen.position or []) > 0.01:
            estimate.motion = None
        estimate.first, estimate.last = max(estimate.first, int(track.times.min())), seen.until
        estimate.misses, estimate.missed_at, estimate.hint = 0, 0, None
        if seen.position and len(seen.position) == len(estimate.position):
            estimate.position = seen.position
        else:
            entity.estimate = None


def _rebuild_properties(
    entity: Entity, history: StepIndex, track: Sightings, changed: list[Step], edits: Edits
) -> None:
    """Those that the edited steps gave are taken back, and then come from the latest step that gives each."""
    lacking = set()
    for step in changed:
        for seen in step.sightings:
            for name, value in (
                (seen.properties or {}).items() if seen.entity == entity.seq and not step.stated else ()
            ):
                if entity.properties.get(name, value) == value:
                    entity.properties.pop(name, None)
                    lacking.add(name)
    numbers = track.steps[track.details & pages.HAS_PROPERTIES > 0][::-1].tolist() if lacking else []
    for stored in history.steps(numbers):
        seen = next(s for s in (edits.get(stored.number) or stored).sightings if s.entity == entity.seq)
        entity.properties |= {
            name: value for name, value in (seen.properties or {}).items() if name in lacking
        }
        if not (lacking := lacking - entity.properties.keys()):
            return

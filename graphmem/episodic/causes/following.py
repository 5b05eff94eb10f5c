"""Keeps what was learned true to the history, in the same commit that forgets, merges or renames."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from graphmem.core.edge_keys import LEARNED_LANE, MAX_LANES, RECORDED_LANE, unpack
from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, Concept, Event, Recurrence, Step
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.removal import remove_node
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.causes.chances import tally
from graphmem.episodic.causes.chronicle import TIME, Chronicle, changes_of
from graphmem.episodic.causes.edges import LEARNED, all_keys, learned_edge, origin_of, rule_of
from graphmem.episodic.causes.routines import label_of, revise, routines_of, set_name
from graphmem.episodic.causes.sessions import LEAST_OCCURRENCES, summed_up
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.recorded_causes import cause_keys
from graphmem.episodic.episodes.step_index import history_of
from graphmem.episodic.history.past import Past


def follow_edits(draft: Draft) -> None:
    """Recounts the causes and routines whose events have been edited, and relabels routines."""
    touched = _recounted_events(draft)
    if touched and LEARNED in draft.header.counters:
        _recount_causes(draft, touched)
    relabelled = {thing.seq for thing in draft.relabelled()}
    for concept, routine in routines_of(draft) if touched or relabelled or draft.removed else ():
        if routine.event in draft.removed or (routine.event != NOWHERE and not draft.thing(routine.event)):
            set_name(draft, draft.edit(concept), None)
        elif routine.event in relabelled and draft.thing(routine.event).label != concept.label:
            set_name(draft, draft.edit(concept), draft.thing(routine.event).label)
        elif concept.seq in relabelled and concept.label != _due_label(draft, routine):
            # The caller has used `update_node`.
            set_name(draft, draft.edit(concept), concept.label)
        if not touched.isdisjoint(routine.steps) or not all(map(draft.thing, routine.steps)):
            _recount_routine(draft, draft.thing(concept.seq))
        elif routine.event == NOWHERE and not relabelled.isdisjoint(routine.steps):
            set_name(draft, draft.edit(concept), None)


def learned_faults(snapshot: Snapshot, steps: Sequence[Step]) -> Iterator[str]:
    """Yields where recorded causes and routines disagree with the steps."""
    counts = Counter(key for step in steps for key in cause_keys(step) if snapshot.index.types[step.cause])
    held = {e.key: e for e in snapshot.edges(k for k in all_keys(snapshot) if k % MAX_LANES == RECORDED_LANE)}
    for key in sorted(counts.keys() | held.keys()):
        weight = held[key].weight if key in held else 0
        if weight != counts[key] and not (
            snapshot.header.counts_edited or (key in held and held[key].stated)
        ):
            effect = snapshot.thing(unpack(key)[0])
            yield f"a cause of {effect and effect.id} counts {weight:g}, but {counts[key]} steps name it"
    times = {step.number: step.time for step in steps}
    for concept, routine in routines_of(snapshot):
        if not all(isinstance(snapshot.thing(seq), Event) for seq in routine.steps):
            yield f"routine {concept.id} has a step that is gone"
        if any(times.get(number) != start for start, _, number in routine.occurrences):
            yield f"routine {concept.id} has an occurrence that no observation gives"


def _due_label(draft: Draft, routine: Recurrence) -> str | None:
    return label_of(draft, routine) if routine.event == NOWHERE else draft.label(routine.event)


def _recounted_events(draft: Draft) -> set[int]:
    """Returns the events that the draft's rewritten steps have lost or gained."""
    found = set[int]()
    for old in history_of(draft).steps(sorted(draft.rewritten)) if draft.rewritten else ():
        new = draft.rewritten[old.number]
        before, after = {*old.events, *old.noticed}, {*new.events, *new.noticed} if new else set()
        found |= before ^ after if new and new.time == old.time else before | after
    return found


def _after_edits(draft: Draft, events: set[int]) -> Chronicle:
    chronicle = Chronicle(draft.zone)
    chronicle.read(Past(draft), sorted(events))
    chronicle.apply(draft.rewritten)
    return chronicle


def _recount_causes(draft: Draft, touched: set[int]) -> None:
    keys = {key for seq in touched for key in draft.keys_at(seq) if key % MAX_LANES == LEARNED_LANE}
    edges = [edge for edge in draft.edges(sorted(keys)) if origin_of(edge) == "inferred"]
    events = {seq for edge in edges for seq in unpack(edge.key)[::2]}
    subjects = {draft.thing(seq).subject for seq in events}
    chronicle = _after_edits(draft, events.union(*(changes_of(draft, seq) for seq in subjects)))
    for edge in edges:
        found = tally(chronicle, rule_of(edge))
        if found.holds:
            draft.put_edge(learned_edge(chronicle, found))
        else:
            draft.cut(edge.key)


def _recount_routine(draft: Draft, concept: Concept) -> None:
    """Trims each occurrence to the steps that are left of it. With too few, only a named routine stays."""
    old = concept.routine
    assert old is not None
    parts = draft.neighbours(concept.seq, EdgeType.PART_OF, incoming=True)
    chronicle = _after_edits(draft, set(parts))
    cells, events = chronicle.merged(chronicle.cells)
    starts, ends, _ = pages.as_table(old.occurrences, 3)
    edges = zip(cells[TIME].searchsorted(starts), cells[TIME].searchsorted(ends, side="right"), strict=True)
    found = summed_up(cells, events, [np.arange(a, b) for a, b in edges if b > a], old.gap)
    if old.event == NOWHERE and len(found.routine.occurrences) < LEAST_OCCURRENCES:
        remove_node(draft, concept.seq)
        return
    found.routine.until = min(old.until, draft.header.clock or 0)
    # With no occurrence left, a name keeps its steps, by which it finds the next.
    found.routine.steps = found.routine.steps or [seq for seq in old.steps if draft.thing(seq)]
    revise(draft, concept, found.routine, history_of(draft).table[pages.EPISODE][found.steps].tolist())

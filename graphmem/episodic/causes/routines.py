"""Routines as concepts: storing, naming and listing them."""

from collections.abc import Iterable
from datetime import timedelta

import numpy as np
from msgspec.structs import replace

from graphmem.core.arrays import Ints
from graphmem.core.edge_keys import edge_key
from graphmem.core.errors import Conflict, NotFound
from graphmem.core.kinds import EdgeType, NodeType
from graphmem.core.models import Rows
from graphmem.core.operation import Nothing
from graphmem.core.records import NOWHERE, Concept, Event, Recurrence
from graphmem.core.time_of_day import wall_clock
from graphmem.core.times import DAY, EARLIEST, EPOCH, MINUTE
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import create
from graphmem.engine.transactions.removal import remove_node
from graphmem.engine.transactions.snapshot import Snapshot, ambiguous
from graphmem.episodic.causes.schema import NameRoutine, Routine, RoutineOccurrence
from graphmem.episodic.causes.sessions import Found, usual_start
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.history.calendar import WEEKDAYS
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.routine_spans import matching_runs, occurrences_of

# The header's counter of the routines that were ever made, so that a space without any is spared the search.
ROUTINES = "routine"
NAMED_STEPS, LONGEST_STEP = 3, 80
# A routine is the one that was learned before if they have this share of their occurrences in common.
SAME_SHARE = 0.3
# It avoids the weekdays on which it is this rare, if that is so unlikely by chance.
RARE_SHARE, BY_CHANCE = 0.25, 0.05


def list_routines(space: Space, request: Nothing) -> list[Routine]:
    with space.reading() as snapshot:
        return routine_results(Past(snapshot))


def routine_results(past: Past) -> list[Routine]:
    found = [_result(past, concept, routine) for concept, routine in routines_of(past.snapshot)]
    return sorted(found, key=lambda routine: -len(routine.occurrences))


def name_routine(space: Space, request: NameRoutine) -> Routine:
    with space.writing() as draft:
        found = [concept for concept in draft.named(request.routine, Concept) if concept.routine]
        if not found:
            raise NotFound(f"space {draft.name!r} has no routine named {request.routine!r}; see routines()")
        if len(found) > 1:
            raise ambiguous(request.routine, found)
        concept = draft.edit(found[0])
        set_name(draft, concept, request.name)
        assert concept.routine is not None
        return _result(Past(draft), concept, concept.routine)


def routines_of(snapshot: Snapshot) -> list[tuple[Concept, Recurrence]]:
    """Returns the committed concepts that are routines, as a draft has them."""
    seqs = snapshot.index.of_type(NodeType.CONCEPT).tolist() if snapshot.header.counters.get(ROUTINES) else []
    return [
        (concept, concept.routine) for concept in map(snapshot.thing, seqs) if concept and concept.routine
    ]


def set_name(draft: Draft, concept: Concept, name: str | None) -> None:
    """Names the draft's own copy of a routine, and makes the event by which that name is found."""
    routine = concept.routine
    assert routine is not None
    if name is not None and any(event.seq != routine.event for event in draft.named(name, Event)):
        raise Conflict(f"an event or a routine is already named {name!r}; choose another name")
    if event := draft.thing(routine.event):
        event = draft.edit(event)
        # Observations of its own keep it, as an ordinary event.
        if name is None and event.pattern_count:
            event.routine = NOWHERE
            draft.cut(edge_key(event.seq, EdgeType.RELATED_TO, concept.seq))
        elif name is None:
            remove_node(draft, event.seq)
        else:
            event.label = name
            draft.renamed(event)
    elif name is not None:
        event = create(draft, Event, name, concept.created_at, event_type="routine", routine=concept.seq)
        draft.link(event.seq, EdgeType.RELATED_TO, concept.seq, concept.created_at)
        routine.event = event.seq
    if name is None:
        routine.event = NOWHERE
    draft.forgets |= name != concept.label
    concept.label = name or label_of(draft, routine)
    draft.renamed(concept)


def label_of(snapshot: Snapshot, routine: Recurrence) -> str:
    """Returns the label of a routine that has no name."""
    labels = [label[:LONGEST_STEP] for label in map(snapshot.label, routine.steps) if label]
    return ", ".join([*labels[:NAMED_STEPS], *["…"] * (len(labels) > NAMED_STEPS)]) or "routine"


def store_routines(draft: Draft, learned: list[Found], until: int) -> tuple[int, int, int]:
    """Replaces the routines. Returns how many there are, how many are new, and how many went.

    One that is found again keeps its concept. A named one stays even if it isn't, and goes by its steps.
    """
    past, old = Past(draft), routines_of(draft)
    heirs, removed = _heirs(old, learned), 0
    for at, found in enumerate(learned):
        if at in heirs:
            concept = heirs[at]
        else:
            draft.next_number(ROUTINES)
            concept = create(draft, Concept, label_of(draft, found.routine), found.routine.occurrences[0][0])
        revise(draft, concept, replace(found.routine, until=until), _episodes(past, found.steps))
    for concept, routine in old:
        if concept.seq in {heir.seq for heir in heirs.values()}:
            continue
        if routine.event == NOWHERE:
            remove_node(draft, concept.seq)
            removed += 1
        else:
            runs = matching_runs(past, routine, EARLIEST)
            occurrences = [(start, end, step) for start, end, step in runs.T.tolist()]
            revise(
                draft,
                concept,
                replace(routine, occurrences=occurrences, until=until),
                _episodes(past, runs[2]),
            )
    added = len(learned) - len(heirs)
    return len(old) + added - removed, added, removed


def revise(draft: Draft, concept: Concept, routine: Recurrence, episodes: Iterable[int]) -> None:
    """Gives a concept what is now known of its routine, with its label and edges. Its name stays."""
    event = concept.routine.event if concept.routine else NOWHERE
    routine = replace(routine, event=event)
    concept = draft.edit(concept)
    concept.routine = routine
    if routine.occurrences:
        concept.created_at, concept.updated_at = routine.occurrences[0][0], routine.occurrences[-1][1]
    if event == NOWHERE:
        concept.label = label_of(draft, routine)
        draft.renamed(concept)
    shown = {"routine": True, "occurrences": len(routine.occurrences), "start": _start(draft, routine)}
    concept.properties = {name: v for name, v in (concept.properties | shown).items() if v is not None}
    _relink(draft, concept, EdgeType.PART_OF, set(routine.steps))
    _relink(draft, concept, EdgeType.RELATED_TO, {*episodes, event} - {NOWHERE})


def _relink(draft: Draft, concept: Concept, kind: EdgeType, sources: set[int]) -> None:
    """Makes these the nodes with an edge of a type to the concept, besides those that the caller linked."""
    known = draft.neighbours(concept.seq, kind, incoming=True).keys()
    for edge in draft.edges(edge_key(seq, kind, concept.seq) for seq in sorted(known - sources)):
        if not edge.stated:
            draft.cut(edge.key)
    for seq in sorted(sources - known - draft.removed):
        draft.link(seq, kind, concept.seq, concept.updated_at)


def _episodes(past: Past, steps: Ints) -> list[int]:
    return np.unique(past.steps.table[pages.EPISODE][steps]).tolist()  # type: ignore[no-any-return]


def _heirs(old: list[tuple[Concept, Recurrence]], learned: list[Found]) -> dict[int, Concept]:
    """Returns, by position, the concept of each routine that has been learned before. Names choose first."""
    pairs = []
    for concept, routine in old:
        theirs = {step for _, _, step in routine.occurrences}
        for at, found in enumerate(learned):
            last = routine.occurrences[-1][0] if routine.occurrences else EARLIEST
            own = {step for start, _, step in found.routine.occurrences if start <= last}
            share = len(own & theirs) / max(len(own | theirs), 1)
            # A name mustn't pass to something broader or narrower than what it was given to.
            if share >= (SAME_SHARE if routine.event == NOWHERE else 2 * SAME_SHARE):
                pairs.append((routine.event == NOWHERE, -share, concept.seq, at))
    concepts, heirs = {concept.seq: concept for concept, _ in old}, dict[int, Concept]()
    for _, _, seq, at in sorted(pairs):
        if at not in heirs and seq in concepts:
            heirs[at] = concepts.pop(seq)
    return heirs


def _start(snapshot: Snapshot, routine: Recurrence) -> str | None:
    start = usual_start(wall_clock(pages.as_table(routine.occurrences, 3)[0], snapshot.zone))
    return None if start is None else f"{EPOCH + timedelta(minutes=round(start / MINUTE)):%H:%M}"


def _weekdays(past: Past, starts: Ints) -> list[str]:
    """Returns all the weekdays but those on which something was observed, and the routine clearly wasn't."""
    if not len(starts):
        return []
    zone, times = past.snapshot.zone, past.all.times
    done = np.unique(wall_clock(starts, zone) // DAY)
    days = np.arange(done[0] - 6, done[-1] + 7)
    midnights = days * DAY - (wall_clock(days * DAY, zone) - days * DAY)
    observed = days[times.searchsorted(midnights + DAY) > times.searchsorted(midnights)]
    # 1970 began on a Thursday.
    hits, chances = (np.bincount((each + 3) % 7, minlength=7) for each in (done, observed))
    rates = hits / np.maximum(chances, 1)
    is_rare = (rates <= RARE_SHARE * rates.max()) & (chances > 0)
    usual = min(hits[~is_rare].sum() / (chances[~is_rare].sum() + 1), 1)
    is_avoided = (1 - usual) ** (chances[is_rare].sum() - 2 * hits[is_rare].sum()) < BY_CHANCE / 7
    return [name for name, rare in zip(WEEKDAYS, is_rare, strict=True) if not (rare and is_avoided)]


def _result(past: Past, concept: Concept, routine: Recurrence) -> Routine:
    snapshot, event = past.snapshot, past.snapshot.thing(routine.event)
    found = occurrences_of(past, event) if event else pages.as_table(routine.occurrences, 3)
    found = found[:, found[0] <= past.now]
    return Routine(
        id=concept.id,
        label=concept.label,
        named=event is not None,
        steps=[snapshot.thing(seq).label for seq in routine.steps],
        start=_start(snapshot, routine),
        weekdays=_weekdays(past, found[0]),
        occurrences=Rows(
            RoutineOccurrence(start=snapshot.when(start), end=snapshot.when(end))
            for start, end in found[:2].T.tolist()
        ),
    )

"""Strategies: one note for each tool, which lists the failures that keep recurring with it."""

from collections import defaultdict

from graphmem.core.kinds import EdgeType
from graphmem.core.memory_types import MemoryType
from graphmem.core.records import EpisodeRecord, NoteRecord
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.procedural.lessons.aggregation import Aggregate
from graphmem.procedural.lessons.note_index import DREAMED, aggregate_of
from graphmem.procedural.lessons.rules import key_of
from graphmem.semantic.notes.derived import derive, revise, sources_of

RECURRING_RUNS = 2
FAILURES_PER_STRATEGY = 3


def new_strategies(
    snapshot: Snapshot, memories: list[NoteRecord | EpisodeRecord]
) -> dict[str, list[NoteRecord]]:
    """Returns the recurring failures that their tool's strategy doesn't cover yet, by that strategy's id."""
    failures: dict[str, list[NoteRecord]] = defaultdict(list)
    for note in memories:
        if isinstance(note, NoteRecord) and (aggregate := _recurring(note)):
            failures[f"strategy-{key_of(aggregate.first.program or aggregate.first.tool or '')}"].append(note)
    known = snapshot.by_ids(failures)
    return {
        id_: notes
        for id_, notes in failures.items()
        if id_ not in known
        or not all(snapshot.weight(known[id_].seq, EdgeType.DERIVED_FROM, n.seq) for n in notes)
    }


def write_strategy(draft: Draft, id: str, failures: list[NoteRecord]) -> NoteRecord:
    time = max(failure.time for failure in failures)
    note = draft.by_id(id, NoteRecord) or derive(draft, id, id, MemoryType.STRATEGY, time)
    for failure in failures:
        draft.link(note.seq, EdgeType.DERIVED_FROM, failure.seq, time)
    refresh_strategy(draft, note)
    return draft.edit(note)


def refresh_strategy(draft: Draft, note: NoteRecord) -> bool:
    """Rewrites a strategy from its lessons. Returns False if none of them recurs any more."""
    sources = sources_of(draft, note)
    aggregates = sorted(filter(None, map(_recurring, sources)), key=lambda aggregate: -aggregate.runs)
    if not aggregates:
        return False
    tool, worst = aggregates[0].first.program or aggregates[0].first.tool, aggregates[:FAILURES_PER_STRATEGY]
    problems = [aggregate.first.problem or aggregate.reflection_text.rstrip(".") for aggregate in worst]
    checks = (
        f"({number}) {problem}. {each.strategy_text if each.recoveries or each.advice else ''}".strip()
        for number, (problem, each) in enumerate(zip(problems, worst, strict=True), start=1)
    )
    text = f"Before {f'calling {tool}' if tool else 'a run'}, rule out what keeps failing: {' '.join(checks)}"
    note = revise(draft, note, text, max(t.importance for t in worst), max(source.time for source in sources))
    note.tags, note.private[DREAMED] = [tool or "failure"], " ".join(problems)
    return True


def _recurring(note: NoteRecord) -> Aggregate | None:
    aggregate = aggregate_of(note)
    if aggregate is None or aggregate.first.kind != "failure" or aggregate.first.is_correction:
        return None
    return aggregate if aggregate.runs >= RECURRING_RUNS else None

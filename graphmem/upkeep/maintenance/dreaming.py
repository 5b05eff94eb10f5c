"""Dreaming, or consolidation: a day's recurring failures become strategies, and its themes concepts."""

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from graphmem.core.kinds import EdgeType
from graphmem.core.memory_types import MemoryType
from graphmem.core.records import Concept, EpisodeRecord, NoteRecord
from graphmem.core.times import HOUR
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import create
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.procedural.lessons.aggregation import Aggregate
from graphmem.procedural.lessons.note_index import DREAMED, aggregate_of
from graphmem.procedural.lessons.rules import key_of
from graphmem.semantic.notes.derived import derive, revise, sources_of

if TYPE_CHECKING:
    import networkx as nx

RECURRING_RUNS = 2
FAILURES_PER_STRATEGY = 3
MIN_THEME_THINGS = 2
MIN_THEME_MEMORIES = 2
NAMED_THINGS = 3
MAX_MEMORIES = 2_000
MIN_MODULARITY = 0.3

Memory = NoteRecord | EpisodeRecord


@dataclass
class Theme:
    """`things` has the most connected first."""

    things: list[int]
    memories: list[int]

    @property
    def id(self) -> str:
        return "theme-" + "-".join(map(str, sorted(self.things[:NAMED_THINGS])))


def remarkable(snapshot: Snapshot, now: int) -> list[Memory]:
    """The day's most important memories. An episode's importance is its greatest surprise."""
    settings, index = snapshot.settings.lessons, snapshot.index
    seqs = index.of_type("note", "episode")
    seqs = seqs[(index.ends[seqs] <= now) & (index.ends[seqs] > now - settings.dream_hours * HOUR)]
    memories = [
        memory
        for memory in snapshot.scan(seqs)
        if _importance(memory) >= settings.dream_min_importance
        and not (isinstance(memory, NoteRecord) and DREAMED in memory.private)
    ]
    return sorted(memories, key=lambda memory: -_importance(memory))[:MAX_MEMORIES]


def new_strategies(snapshot: Snapshot, memories: list[Memory]) -> dict[str, list[NoteRecord]]:
    """By the id of their tool's strategy, the recurring failures that it doesn't cover yet."""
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
    """Word it from its lessons as they now stand. False if none of them recurs any more."""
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


def new_themes(snapshot: Snapshot, memories: list[Memory]) -> list[Theme]:
    """The Louvain communities, among memories and the things in them, that no concept stands for yet."""
    import networkx as nx

    graph: nx.Graph[int] = nx.Graph()
    for memory in sorted(memories, key=lambda memory: memory.seq):
        for kind in (EdgeType.MENTIONS, EdgeType.INVOLVES, EdgeType.OCCURRED_IN):
            things = [seq for seq in snapshot.neighbours(memory.seq, kind) if _is_observed(snapshot, seq)]
            graph.add_edges_from((memory.seq, seq) for seq in things)
    themes = []
    for group in _communities(graph):
        things = sorted(
            (seq for seq in group if snapshot.thing(seq)), key=lambda seq: (-graph.degree[seq], seq)
        )
        theme = Theme(things, sorted(group - set(things)))
        if len(things) >= MIN_THEME_THINGS and len(theme.memories) >= MIN_THEME_MEMORIES:
            themes.append(theme)
    known = snapshot.by_ids(theme.id for theme in themes)
    return sorted((theme for theme in themes if theme.id not in known), key=lambda theme: theme.things)


def _communities(graph: "nx.Graph[int]") -> list[set[int]]:
    """Modularity always finds a split, even of one tight group, so a weak one is not taken."""
    import networkx as nx

    groups: list[set[int]] = []
    for nodes in nx.connected_components(graph):
        component: nx.Graph[int] = nx.Graph(sorted((min(e), max(e)) for e in graph.subgraph(nodes).edges))
        split = nx.community.louvain_communities(component, seed=0)
        groups += split if nx.community.modularity(component, split) >= MIN_MODULARITY else [nodes]
    return groups


def write_theme(draft: Draft, theme: Theme) -> None:
    named, time = theme.things[:NAMED_THINGS], int(np.max(draft.index.ends[theme.memories]))
    concept = create(
        draft, Concept, " + ".join(draft.thing(seq).label[:80] for seq in named), time, id=theme.id
    )
    for seq in theme.things:
        draft.link(seq, EdgeType.RELATED_TO, concept.seq, time)
    # Its label holds the names of these things, so it must be forgotten with them too.
    for seq in [*named, *theme.memories]:
        draft.link(concept.seq, EdgeType.DERIVED_FROM, seq, time)


def _importance(memory: Memory) -> float:
    return memory.importance if isinstance(memory, NoteRecord) else max(s.surprise for s in memory.steps)


def _is_observed(snapshot: Snapshot, seq: int) -> bool:
    return snapshot.thing(seq) is not None and not snapshot.neighbours(seq, EdgeType.DERIVED_FROM)


def _recurring(note: NoteRecord) -> Aggregate | None:
    aggregate = aggregate_of(note)
    return (
        aggregate
        if aggregate and aggregate.first.kind == "failure" and aggregate.runs >= RECURRING_RUNS
        else None
    )

"""Dreaming, or consolidation: choosing a day's important memories, and making concepts of their themes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from graphmem.core.kinds import EdgeType
from graphmem.core.records import Concept, EpisodeRecord, NoteRecord
from graphmem.core.times import HOUR
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import create
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.procedural.lessons.note_index import DREAMED

if TYPE_CHECKING:
    import networkx as nx

MIN_THEME_THINGS = 2
MIN_THEME_MEMORIES = 2
NAMED_THINGS = 3
MAX_MEMORIES = 2_000
MIN_MODULARITY = 0.3

Memory = NoteRecord | EpisodeRecord


@dataclass
class Theme:
    """A group of memories and the things in them, with the most connected thing first."""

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
    """Splits a graph into Louvain communities, keeping a component whole if its split is weak."""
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

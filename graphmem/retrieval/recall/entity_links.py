"""Restricts the ranker's hops between notes to the entities that an extractor found in them."""

from graphmem.core.arrays import Ints
from graphmem.core.edge_keys import neighbour_of
from graphmem.core.kinds import EdgeType
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.facts.claims import EXTRACTED

# A thing with more edges leads nowhere in particular.
MOST_EDGES = 400


def names_are_nodes(snapshot: Snapshot) -> bool:
    """Whether an extractor has read most of the notes."""
    read = snapshot.header.counters.get(EXTRACTED, 0)
    return read > 0 and 2 * read > len(snapshot.index.of_type("note"))


def sharing_a_thing(snapshot: Snapshot, note: int) -> Ints:
    """The notes that mention what this one does, some of them more than once."""
    edges = snapshot.index.edges
    things, _ = edges.neighbours(note, EdgeType.MENTIONS)
    keys, _ = edges.typed(things[edges.degree[things] <= MOST_EDGES], EdgeType.MENTIONS, incoming=True)
    return neighbour_of(keys)

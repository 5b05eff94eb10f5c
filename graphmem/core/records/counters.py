"""Derived records that spare a reader or a writer work: the saved graph, the census and writers' numbers."""

from msgspec import field

from graphmem.core.records.base import Record


class GraphPart(Record, tag="graph_part", kw_only=True):
    """Says that the graph's index is saved for a range of seqs (`engine/transactions/saved_graph.py`)."""

    resident = derived = True

    # The nodes whose times or outgoing edges have changed since its page was written.
    changed: list[int] = field(default_factory=list)
    # The first seq that its page doesn't cover.
    beyond: int = 0


class CensusBlock(Record, tag="census", kw_only=True):
    """How many nodes and edges were made in a few days (`engine/transactions/census.py`)."""

    derived = bulky = True

    data: bytes


class WriterProgress(Record, tag="writer", kw_only=True):
    """The highest number that a buffered writer has had applied. Its id is random."""

    derived = True

    number: int

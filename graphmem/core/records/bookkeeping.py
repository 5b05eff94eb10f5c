"""Receipts, names of edges, an import's progress and saved indexes."""

from graphmem.core.records.base import Record


class Receipt(Record, tag="receipt", kw_only=True):
    """Proof that the input with this id was applied."""

    # Of the input's content. Empty once it has been purged.
    digest: str
    # The time that an observation without text gave, by which a purge finds its receipt.
    time: int | None = None


class RowReceipts(Record, tag="row_receipts", kw_only=True):
    """Proof that these rows of logs were applied. Its id is the number of their hour since 1970."""

    bulky = True

    # For each row, eight bytes of its id, and then for each one byte of the names that it was given.
    data: bytes


class EdgeName(Record, tag="edge_name", kw_only=True):
    """Finds the edge that a caller gave this id."""

    source: int
    type: str
    target: int
    lane: int = 0


class ImportProgress(Record, tag="import_progress", kw_only=True):
    """Which export an unfinished import is of, and the key of the last edge that it restored."""

    export: str
    last_edge: int = -1


class Segment(Record, tag="segment", kw_only=True):
    """One part of a saved index: what derives from the nodes with seqs from `first` up to `beyond`."""

    resident = derived = True

    index: str
    first: int
    beyond: int
    # The earliest and the latest time that it holds.
    start: int
    end: int
    # The version that wrote it. It is in the id of each page, so no reader mixes two versions.
    stamp: int
    pages: list[str]

    def page_id(self, name: str) -> str:
        return f"{self.id}:{self.stamp}:{name}"


class Page(Record, tag="page", kw_only=True):
    """The compressed bytes of one part of a segment, which are read on demand."""

    derived = bulky = True

    data: bytes

"""Receipts, names of edges, an import's progress and saved indexes."""

from graphmem.core.records.base import NOWHERE, Record


class Receipt(Record, tag="receipt", kw_only=True):
    """Proof that the input with this id was applied."""

    # Of the input's content. Empty once some of that may have been forgotten or corrected.
    digest: str
    # That of an observation without text, by which `forget` finds its receipt, or of a log's row with text.
    time: int | None = None
    # Nothing is left of the input.
    forgotten: bool = False
    # What an observation is chiefly about, which a later one means by naming it in `caused_by`.
    subject: int = NOWHERE


class RowReceipts(Record, tag="row_receipts", kw_only=True):
    """Proof that these rows of logs were applied. Its id is the number of their hour since 1970."""

    bulky = True

    # For each row, eight bytes of its id, and then for each one byte of the names that it was given.
    data: bytes
    # Where the rows went, and what is kept of forgotten ones (`engine/transactions/row_receipts.py`).
    origins: bytes = b""
    tombstones: bytes = b""
    # Rows without an origin have lost their digests, so every row up to this time counts as known.
    closed_until: int | None = None
    # After a purge, only those count as known whose time the history of something that they name covers.
    purged: bool = False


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

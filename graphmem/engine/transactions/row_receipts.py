"""The receipts of one hour's rows of logs, as arrays.

A row's digest could confirm a guess at what it said. So a forgotten row leaves a tombstone instead: its time,
and one byte of a checksum of its stream and its first name. A resent row that fits one is left out.
"""

import zlib
from dataclasses import dataclass

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.records import RowReceipts
from graphmem.core.times import HOUR
from graphmem.core.values import fold
from graphmem.engine.transactions.draft import Draft

# The columns of origins and tombstones. An origin's THING is the seq of all that the row told of, or NOWHERE.
# A tombstone's is GONE, or NOWHERE if something else of that moment is left, which may be from the same row.
TIME, TAG, THING = range(3)
GONE = -2


def row_tag(stream: str, name: str = "") -> int:
    """One name in 256 fits it, which tells sensors apart and confirms no guess. A note's row has no name."""
    return zlib.crc32(f"{stream}\0{fold(name)}".encode(errors="replace")) & 0xFF


@dataclass
class HourOfRows:
    """`origins` are those of the last of the `keys`, since format 2 kept none."""

    number: int
    keys: Ints
    namings: Ints
    origins: Ints
    tombstones: Ints
    closed_until: int | None
    purged: bool

    @classmethod
    def of(cls, number: int, record: RowReceipts | None) -> "HourOfRows":
        record = record or RowReceipts(id=str(number), data=b"")
        count = len(record.data) // 9
        keys = np.frombuffer(record.data, "<i8", count)
        namings = np.frombuffer(record.data, np.uint8, offset=8 * count).astype(np.int64)
        return cls(
            number,
            keys,
            namings,
            _unpacked(record.origins),
            _unpacked(record.tombstones),
            record.closed_until,
            record.purged,
        )

    @property
    def undated(self) -> int:
        """How many rows have no origin."""
        return len(self.keys) - len(self.origins)

    def add(self, keys: Ints, namings: Ints, origins: Ints) -> None:
        self.keys, self.namings = np.append(self.keys, keys), np.append(self.namings, namings)
        self.origins = np.concatenate([self.origins, origins])

    def bury(self, which: Mask) -> None:
        """Turns these of the `origins` into tombstones, which the caller then gives their THING."""
        kept = np.append(np.ones(self.undated, bool), ~which)
        self.tombstones = np.concatenate([self.tombstones, self.origins[which]])
        self.keys, self.namings, self.origins = self.keys[kept], self.namings[kept], self.origins[~which]

    def close(self, latest: int) -> None:
        """Drops the digests without an origin. Any row of the hour up to `latest` then counts as known."""
        if undated := self.undated:
            self.keys, self.namings = self.keys[undated:], self.namings[undated:]
            self.closed_until = min(max(latest, self.number * HOUR), (self.number + 1) * HOUR - 1)

    def store(self, draft: Draft) -> None:
        record = RowReceipts(
            id=str(self.number),
            data=self.keys.astype("<i8").tobytes() + self.namings.astype(np.uint8).tobytes(),
            origins=_packed(self.origins),
            tombstones=_packed(self.tombstones),
            closed_until=self.closed_until,
            purged=self.purged,
        )
        if record.data or record.tombstones or record.closed_until is not None:
            draft.put(record)
        else:
            draft.discard(record)


def hours_of(draft: Draft, numbers: set[int]) -> dict[int, HourOfRows]:
    stored = draft.records(RowReceipts, map(str, sorted(numbers)))
    return {number: HourOfRows.of(number, stored.get(str(number))) for number in sorted(numbers)}


def _packed(rows: Ints) -> bytes:
    """Column by column, as differences, which for a log are few and small."""
    return zlib.compress(np.diff(rows, axis=0, prepend=0).T.astype("<i8").tobytes(), 1) if len(rows) else b""


def _unpacked(data: bytes) -> Ints:
    rows: Ints = np.frombuffer(zlib.decompress(data) if data else b"", "<i8").reshape(3, -1).T.cumsum(axis=0)
    return rows

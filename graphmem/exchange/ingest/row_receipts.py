"""Which rows of logs a space holds or has forgotten, by compact receipts in one record for each hour."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.errors import Ambiguous
from graphmem.core.records import NOWHERE, Entity, Event, Receipt, Thing
from graphmem.core.times import HOUR
from graphmem.core.values import DERIVED_ID
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import find
from graphmem.engine.transactions.row_receipts import hours_of, row_tag
from graphmem.episodic.episodes.schema import Observation
from graphmem.episodic.episodes.step_index import history_of
from graphmem.exchange.ingest.schema import LogRows

_DIGITS = slice(len(DERIVED_ID), len(DERIVED_ID) + 16)
# Of the steps that begin before a time, only the last few can still be going on.
_LOOKED_BACK = 64
_PLAIN_LENGTH = len(DERIVED_ID) + 24


class RowLedger:
    """Of a batch's rows. `note_times` are those of its rows that get a whole receipt instead."""

    def __init__(self, draft: Draft, rows: LogRows, note_times: Iterable[int]) -> None:
        self._draft, self._ids = draft, rows.ids
        self._times, self._namings = np.array(rows.times, np.int64), np.array(rows.namings, np.int64)
        self._keys, self._is_compact = _keys(rows.ids)
        hours = np.unique(self._times[self._is_compact] // HOUR).tolist()
        self._hours = hours_of(draft, {*hours, *(time // HOUR for time in note_times)})
        self._tombstones = Counter(
            (time, tag) for hour in self._hours.values() for time, tag, _ in hour.tombstones.tolist()
        )
        self._closed = {
            n: hour.closed_until for n, hour in self._hours.items() if hour.closed_until is not None
        }
        self.has_forgotten = bool(self._tombstones or self._closed)
        # How many rows were left out that a purge might let in.
        self.stopped = 0

    def known(self) -> tuple[Mask, int]:
        """Which rows have a receipt or repeat an earlier one, and how many of those had another naming."""
        stored, at = self._hours.values(), np.flatnonzero(self._is_compact)
        keys = np.concatenate([*(hour.keys for hour in stored), self._keys[at]])
        namings = np.concatenate([*(hour.namings for hour in stored), self._namings[at]])
        _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
        own = np.arange(len(keys) - len(at), len(keys))
        first, known = firsts[which[own]], np.zeros(len(self._ids), np.bool_)
        known[at] = first < own
        if self._draft.header.single_row_receipts:
            singles = self._draft.records(Receipt, filter(None, self._ids))
            known |= np.array([id_ in singles for id_ in self._ids], np.bool_)
        return known, int((namings[first] != namings[own]).sum())

    def is_forgotten(self, time: int, row: Observation) -> bool:
        """Whether a row without a receipt fits a tombstone. Each tombstone stops one row of a batch."""
        if row.text is None and time <= self._closed.get(time // HOUR, time - 1):
            if self._hours[time // HOUR].purged:
                return self._is_covered(time, row)
            self.stopped += 1
            return True
        if not self._tombstones[place := (time, _tag(row))]:
            return False
        self._tombstones[place] -= 1
        self.stopped += 1
        return True

    def _is_covered(self, time: int, row: Observation) -> bool:
        """Whether the stored history of something that the row names, or else any, spans its time."""
        history, things = history_of(self._draft), self._draft.index.things
        named = [seq for seq in self._things(row) if seq in things]
        tracks = (
            [history.track_of(things[seq]) for seq in named] if row.entities or row.events else [history.all]
        )
        earlier = (track.steps[: track.rows_before(time + 1)][-_LOOKED_BACK:] for track in tracks)
        return any((history.table.untils(steps) >= time).any() for steps in earlier)

    def store(self, observed: Mask, rows: Sequence[Observation], which: Ints) -> None:
        """Issues receipts to the rows that have been observed, so that what they name exists.

        `which` gives each one's place in `rows`, where a template may stand for it.
        """
        at = np.flatnonzero(observed & self._is_compact)
        used, which = np.unique(which[at], return_inverse=True)
        marks = np.array([(_tag(rows[n]), self._thing(rows[n])) for n in used.tolist()], np.int64)
        origins, hours = np.column_stack([self._times[at], marks[which]]), self._times[at] // HOUR
        order = hours.argsort(kind="stable")
        numbers, starts = np.unique(hours[order], return_index=True)
        for number, own in zip(numbers.tolist(), np.split(order, starts)[1:], strict=True):
            self._hours[number].add(self._keys[at[own]], self._namings[at[own]], origins[own])
            self._hours[number].store(self._draft)

    def _thing(self, row: Observation) -> int:
        """The one entity or event that the row tells of, if there is just one."""
        seqs = self._things(row)
        return (
            seqs[0]
            if len(seqs) == len(row.entities) + len(row.events) == 1 and row.actor is None
            else NOWHERE
        )

    def _things(self, row: Observation) -> list[int]:
        found: list[Thing | None] = [find(self._draft, Event, each.label) for each in row.events]
        for each in row.entities:
            with suppress(Ambiguous):
                found.append(find(self._draft, Entity, each.label, each.guid))
        return [thing.seq for thing in found if thing]


def _keys(ids: list[str]) -> tuple[Ints, Mask]:
    """The key of each id's receipt, and which ids aren't empty."""
    digits = bytes.fromhex("".join([id_[_DIGITS] for id_ in ids]))
    keys, lengths = np.zeros(len(ids), np.int64), np.fromiter(map(len, ids), np.int64)
    keys[lengths > 0] = np.frombuffer(digits, ">i8")
    # A suffix numbers the second and later of equal rows.
    for at in np.flatnonzero(lengths > _PLAIN_LENGTH).tolist():
        keys[at] ^= int(ids[at][_PLAIN_LENGTH + 1 :])
    return keys, lengths > 0


def _tag(row: Observation) -> int:
    names = [*(each.guid or each.label for each in row.entities), *(each.label for each in row.events)]
    return row_tag(row.stream, (names[0] or "") if names and row.text is None else "")

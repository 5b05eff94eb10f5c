"""Which rows of logs a space holds or has forgotten, by compact receipts in one record for each hour."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from graphmem.core.errors import Ambiguous
from graphmem.core.records import NOWHERE, Entity, Event, Receipt, Thing
from graphmem.core.times import HOUR
from graphmem.core.values import DERIVED_ID
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import find
from graphmem.engine.transactions.row_receipts import THING, hours_of, row_tag
from graphmem.episodic.episodes.schema import Observation
from graphmem.episodic.episodes.step_index import history_of

_DIGITS = slice(len(DERIVED_ID), len(DERIVED_ID) + 16)
# Of the steps that begin before a time, only the last few can still be going on.
_LOOKED_BACK = 64
_PLAIN_LENGTH = len(DERIVED_ID) + 24


class RowLedger:
    """Of the rows in the hours of `times`."""

    def __init__(self, draft: Draft, ids: Iterable[str], times: Iterable[int]) -> None:
        self._draft = draft
        self._hours = hours_of(draft, {time // HOUR for time in times})
        self._namings = {
            number: dict(zip(hour.keys.view("<u8").tolist(), hour.namings.tolist(), strict=True))
            for number, hour in self._hours.items()
        }
        self._tombstones = Counter(
            (time, tag) for hour in self._hours.values() for time, tag, _ in hour.tombstones.tolist()
        )
        self._closed = {
            n: hour.closed_until for n, hour in self._hours.items() if hour.closed_until is not None
        }
        self.has_forgotten = bool(self._tombstones or self._closed)
        # How many rows were left out that a purge might let in.
        self.stopped = 0
        self._singles = draft.records(Receipt, filter(None, ids)) if draft.header.single_row_receipts else {}
        self._new: defaultdict[int, list[tuple[int, int, int, Observation]]] = defaultdict(list)

    def known_naming(self, id_: str, time: int, naming: int) -> int | None:
        """The naming under which the row was stored, or None if it has no receipt."""
        return naming if id_ in self._singles else self._namings[time // HOUR].get(_key(id_))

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

    def add(self, id_: str, time: int, naming: int, row: Observation) -> None:
        """Issues a receipt. `row` may be the template."""
        key = _key(id_)
        self._namings[time // HOUR][key] = naming
        self._new[time // HOUR].append((key, naming, time, row))

    def store(self) -> None:
        """Call it once the rows have been observed, so that what they name exists."""
        distinct = {id(row): row for rows in self._new.values() for *_, row in rows}
        marks = {at: (_tag(row), self._thing(row)) for at, row in distinct.items()}
        for number, new in self._new.items():
            keys, namings, times, rows = zip(*new, strict=True)
            origins = np.empty((len(new), THING + 1), np.int64)
            origins[:, 0], origins[:, 1:] = times, [marks[id(row)] for row in rows]
            self._hours[number].add(np.array(keys, "<u8").view("<i8"), np.array(namings), origins)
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


def _key(id_: str) -> int:
    # A suffix numbers the second and later of equal rows.
    return int(id_[_DIGITS], 16) ^ (int(id_[_PLAIN_LENGTH + 1 :]) if len(id_) > _PLAIN_LENGTH else 0)


def _tag(row: Observation) -> int:
    names = [*(each.guid or each.label for each in row.entities), *(each.label for each in row.events)]
    return row_tag(row.stream, (names[0] or "") if names and row.text is None else "")

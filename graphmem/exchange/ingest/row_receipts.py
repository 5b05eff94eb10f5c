"""Compact receipts: nine bytes for each row of a log, in one record for each hour."""

from collections.abc import Iterable

import numpy as np

from graphmem.core.records import Receipt, RowReceipts
from graphmem.core.times import HOUR
from graphmem.core.values import DERIVED_ID
from graphmem.engine.transactions.draft import Draft

_DIGITS = slice(len(DERIVED_ID), len(DERIVED_ID) + 16)
_PLAIN_LENGTH = len(DERIVED_ID) + 24


class RowLedger:
    """Which rows a space holds, of those in the hours of `times`."""

    def __init__(self, draft: Draft, ids: Iterable[str], times: Iterable[int]) -> None:
        self._draft = draft
        hours = {time // HOUR for time in times}
        stored = draft.records(RowReceipts, map(str, hours))
        self._hours = {hour: _namings(stored.get(str(hour))) for hour in hours}
        self._sizes = {hour: len(rows) for hour, rows in self._hours.items()}
        self._singles = draft.records(Receipt, filter(None, ids)) if draft.header.single_row_receipts else {}

    def known_naming(self, id_: str, time: int, naming: int) -> int | None:
        """The naming under which the row was stored. If it is new that is None, and it now has a receipt."""
        if id_ in self._singles:
            return naming
        rows, key = self._hours[time // HOUR], int(id_[_DIGITS], 16)
        if len(id_) > _PLAIN_LENGTH:
            # The second and later of equal rows.
            key ^= int(id_[_PLAIN_LENGTH + 1 :])
        known = rows.get(key)
        if known is None:
            rows[key] = naming
        return known

    def store(self) -> None:
        for hour, rows in self._hours.items():
            if len(rows) > self._sizes[hour]:
                data = np.fromiter(rows, "<u8", len(rows)).tobytes() + bytes(rows.values())
                self._draft.put(RowReceipts(id=str(hour), data=data))


def _namings(record: RowReceipts | None) -> dict[int, int]:
    if record is None:
        return {}
    count = len(record.data) // 9
    return dict(
        zip(np.frombuffer(record.data, "<u8", count).tolist(), record.data[8 * count :], strict=False)
    )

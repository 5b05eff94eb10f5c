"""Idempotency: an input with an id is applied once. Its id outlives `forget`, so it stays forgotten."""

import hashlib
import json
from collections.abc import Iterable
from datetime import tzinfo
from typing import Any

import numpy as np
from pydantic import BaseModel

from graphmem.core.errors import Conflict
from graphmem.core.records import NoteRecord, Receipt
from graphmem.core.times import HOUR, to_micros
from graphmem.core.values import DERIVED_ID, MOVED_ID
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.row_receipts import GONE, hours_of, row_tag

# How an input is handled, or what was computed from it, is no part of what it says.
# A report that is sent again with its unit is the same report.
_NOT_CONTENT: dict[str, Any] = dict.fromkeys(("id", "auto_freeze", "embedder"), True) | {
    "entities": {"__all__": {"unit", "state_class"}}
}


class Receipts:
    def __init__(self, draft: Draft, ids: Iterable[str | None]) -> None:
        """Looks up all of a batch's ids in one round trip."""
        self._draft = draft
        self._known = draft.records(Receipt, {id_ for id_ in ids if id_ is not None})

    def has(self, id_: str) -> bool:
        return id_ in self._known

    def is_new(self, id_: str | None, content: BaseModel, time: int | None = None) -> bool:
        """Issues the receipt if so. `time` is as in `Receipt`."""
        if id_ is None:
            return True
        digest = _digest(content, self._draft.zone)
        if id_ not in self._known:
            is_row = time is not None and id_.startswith(DERIVED_ID) and not getattr(content, "text", None)
            self._draft.header.single_row_receipts |= is_row
            self._known[id_] = self._draft.put(Receipt(id=id_, digest=digest, time=time))
            return True
        if self._known[id_].digest not in (digest, ""):
            raise Conflict(f"id {id_!r} was already used for other content; give this one a new id")
        return False


def is_digest(id_: str) -> bool:
    """Whether graphmem made the id from the content, so that the id alone could confirm a guess."""
    return id_.startswith((DERIVED_ID, MOVED_ID))


def blank_receipt(draft: Draft, id_: str) -> None:
    """For a note that is corrected, since the digest is that of its first words."""
    for receipt in draft.records(Receipt, [id_]).values():
        draft.put(Receipt(id=id_, digest="", time=receipt.time))


def retire_receipts(draft: Draft, notes: list[NoteRecord]) -> None:
    """A removed note leaves only its id or, if it was a log's row with a time, a tombstone."""
    streams = {note.id: note.stream or "" for note in notes}
    rows: dict[int, list[tuple[int, int, int]]] = {}
    for receipt in draft.records(Receipt, streams).values():
        if receipt.time is None:
            draft.put(Receipt(id=receipt.id, digest="", forgotten=True))
        else:
            rows.setdefault(receipt.time // HOUR, []).append(
                (receipt.time, row_tag(streams[receipt.id]), GONE)
            )
            draft.discard(receipt)
    for number, hour in hours_of(draft, set(rows)).items() if rows else ():
        hour.tombstones = np.concatenate([hour.tombstones, rows[number]])
        hour.store(draft)


def _digest(content: BaseModel, zone: tzinfo) -> str:
    """Of what the caller gave, so that a default of a later release changes no digest."""
    fields = content.model_dump(exclude_defaults=True, exclude=_NOT_CONTENT)
    if "text" in fields:
        fields.pop("vector", None)
    text = json.dumps(fields, sort_keys=True, separators=(",", ":"), default=lambda at: to_micros(at, zone))
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()

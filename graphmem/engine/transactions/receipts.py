"""Idempotency: an input with an id is applied once. Its receipt outlives `forget`, so it stays forgotten."""

import hashlib
import json
from collections.abc import Iterable
from datetime import tzinfo

from pydantic import BaseModel

from graphmem.core.errors import Conflict
from graphmem.core.records import Receipt
from graphmem.core.times import to_micros
from graphmem.core.values import DERIVED_ID
from graphmem.engine.transactions.draft import Draft

# How an input is handled, or what was computed from it, is no part of what it says.
_NOT_CONTENT = {"id", "auto_freeze", "embedder"}


class Receipts:
    def __init__(self, draft: Draft, ids: Iterable[str | None]) -> None:
        """Looks up all of a batch's ids in one round trip."""
        self._draft = draft
        self._known = draft.records(Receipt, {id_ for id_ in ids if id_ is not None})

    def is_new(self, id_: str | None, content: BaseModel, time: int | None = None) -> bool:
        """Issues the receipt if so. `time` is that of an input which leaves no note with its id."""
        if id_ is None:
            return True
        digest = _digest(content, self._draft.zone)
        if id_ not in self._known:
            self._draft.header.single_row_receipts |= time is not None and id_.startswith(DERIVED_ID)
            self._known[id_] = self._draft.put(Receipt(id=id_, digest=digest, time=time))
            return True
        if self._known[id_].digest not in (digest, ""):
            raise Conflict(f"id {id_!r} was already used for other content; give this one a new id")
        return False


def _digest(content: BaseModel, zone: tzinfo) -> str:
    """Of what the caller gave, so that a default of a later release changes no digest."""
    fields = content.model_dump(exclude_defaults=True, exclude=_NOT_CONTENT)
    if "text" in fields:
        fields.pop("vector", None)
    text = json.dumps(fields, sort_keys=True, separators=(",", ":"), default=lambda at: to_micros(at, zone))
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()

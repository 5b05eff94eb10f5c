"""The upgrade to format 3: removes the digests that earlier formats kept of what was forgotten."""

from bisect import bisect, bisect_left
from collections import Counter

import numpy as np
from msgspec.structs import replace

from graphmem.core.kinds import NodeType
from graphmem.core.operation import Nothing
from graphmem.core.records import Receipt, RowReceipts
from graphmem.core.times import HOUR
from graphmem.core.values import DERIVED_ID
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.row_receipts import HourOfRows
from graphmem.episodic.episodes.series import times_of
from graphmem.episodic.episodes.step_index import history_of
from graphmem.upkeep.forgetting.receipts import last_repeat

# The most receipts that one commit changes.
BATCH = 10_000


def upgrade_receipts(space: Space, request: Nothing) -> None:
    """Each commit stands alone, and only the last marks the space as done."""
    with space.rehearsing() as draft:
        changed = _upgraded_receipts(draft) if draft.header.old_receipts else []
    for first in range(0, len(changed), BATCH):
        with space.writing() as draft:
            draft.forgets = True
            batch = changed[first : first + BATCH]
            # Another worker may have forgotten or erased meanwhile.
            stored = draft.records(Receipt, (receipt.id for receipt in batch))
            for receipt in batch:
                if receipt.id in stored and not stored[receipt.id].forgotten:
                    draft.put(receipt)
    with space.writing() as draft:
        for hour in _upgraded_hours(draft) if draft.header.old_receipts else ():
            draft.forgets = True
            hour.store(draft)
        if draft.header.old_receipts:
            # Cypher sees more of the steps than it did in those formats.
            draft.header.shown_below = 0
        draft.header.old_receipts = False


def _has_lost(draft: Draft) -> bool:
    """Whether a node or a step was ever removed."""
    steps = draft.header.counters.get("step", 0)
    return bool(
        np.count_nonzero(draft.index.types) < draft.header.next_seq or len(history_of(draft).all) < steps
    )


def _upgraded_receipts(draft: Draft) -> list[Receipt]:
    receipts = [receipt for receipt in draft.store.scan("receipt") if not receipt.forgotten]
    notes = draft.scan(draft.index.of_type(NodeType.NOTE)) if receipts else ()
    # A note that has been changed may have been corrected.
    is_changed = {note.id: note.updated_at > note.created_at for note in notes}
    has_lost, found = bool(receipts) and _has_lost(draft), []
    for receipt in receipts:
        # In format 1, an observation's receipt had no time either.
        may_be_row = receipt.id.startswith(DERIVED_ID) and draft.header.single_row_receipts
        if receipt.id in is_changed:
            found += [replace(receipt, digest="")] * bool(receipt.digest and is_changed[receipt.id])
        elif has_lost and receipt.time is None and not may_be_row:
            found.append(Receipt(id=receipt.id, digest="", forgotten=True))
        elif receipt.digest and (has_lost or receipt.time is None):
            found.append(replace(receipt, digest=""))
    return found


def _upgraded_hours(draft: Draft) -> list[HourOfRows]:
    """Closes the hours that have fewer observations than receipts."""
    records: list[RowReceipts] = list(draft.store.scan("row_receipts"))
    if not records:
        return []
    numbers = sorted(int(record.id) for record in records)
    history, held = history_of(draft), Counter[int]()
    for step in history.steps(history.all.steps.tolist()):
        if step.intervals and not step.thin:
            held.update(time // HOUR for time in times_of(step))
        else:
            first, beyond = (
                bisect_left(numbers, step.time // HOUR),
                bisect(numbers, last_repeat(step) // HOUR),
            )
            held.update(dict.fromkeys(numbers[first:beyond], step.count))
    hours = [HourOfRows.of(int(record.id), record) for record in records]
    hours = [hour for hour in hours if hour.undated and len(hour.keys) > held[hour.number]]
    for hour in hours:
        hour.close(draft.now)
    return hours

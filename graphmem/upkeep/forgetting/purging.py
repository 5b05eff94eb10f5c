"""Purging: removing the digests that outlive `forget`, which could confirm a guess at what went."""

import numpy as np
from msgspec.structs import replace

from graphmem.core.kinds import NodeType
from graphmem.core.records import NOWHERE, FactRecord, NoteRecord, Receipt, SingleValued, Step
from graphmem.core.times import HOUR
from graphmem.core.values import DERIVED_ID, fold
from graphmem.engine.transactions.draft import Draft
from graphmem.semantic.facts.triple_index import TripleIndex
from graphmem.semantic.facts.validity import declaration_id


def purge_digests(draft: Draft, steps: list[Step] | None) -> None:
    """Of the nodes that the draft removes, and of `steps`. With None, of all that was ever forgotten."""
    draft.forgets = True
    removed = draft.committed().nodes(sorted(draft.removed))
    if steps is None or any(step.note == NOWHERE or step.count > 1 for step in steps):
        _blank_receipts(draft, steps)
    for receipt in draft.records(
        Receipt, [node.id for node in removed if isinstance(node, NoteRecord)]
    ).values():
        draft.discard(receipt)
    if relations := {fold(node.relation): node.relation for node in removed if isinstance(node, FactRecord)}:
        facts = draft.view(TripleIndex).facts
        for seq in facts.keys() - draft.removed:
            relations.pop(fold(facts[seq].relation), None)
        for declaration in draft.records(SingleValued, map(declaration_id, relations)).values():
            draft.discard(declaration)


def _blank_receipts(draft: Draft, steps: list[Step] | None) -> None:
    """A step doesn't record its id, so every receipt from its time loses its digest, and one without a time
    too.
    """
    spans = sorted(
        (s.time, max([s.time if s.timed else s.end, *(seen.until for seen in s.sightings)]))
        for s in steps or ()
    )
    starts, ends = np.array(spans, np.int64).reshape(-1, 2).T
    ends = np.append(np.maximum.accumulate(ends), np.iinfo(np.int64).min)
    hours = {hour for start, end in spans for hour in range(start // HOUR, end // HOUR + 1)}
    for block in draft.store.scan("row_receipts"):
        if steps is None or int(block.id) in hours:
            draft.discard(block)
    notes = {note.id for note in draft.scan(draft.index.of_type(NodeType.NOTE))}
    for receipt in draft.store.scan("receipt"):
        if receipt.id in notes or not receipt.digest:
            continue
        if (
            steps is None
            or receipt.time is None
            or receipt.time <= ends[starts.searchsorted(receipt.time, "right") - 1]
        ):
            if receipt.id.startswith(DERIVED_ID):
                draft.discard(receipt)
            else:
                draft.put(replace(receipt, digest="", time=None))

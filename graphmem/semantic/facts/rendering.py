"""Facts as callers get them, from `mem.facts` and from recall alike."""

from copy import deepcopy

from graphmem.core.records import NOWHERE, FactRecord
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.facts.schema import Fact


def fact_result(snapshot: Snapshot, record: FactRecord, score: float | None = None) -> Fact:
    subject = snapshot.thing(record.subject)
    entity = None if record.object == NOWHERE else snapshot.thing(record.object)
    return Fact(
        fact_id=record.id,
        subject=subject.label,
        relation=record.relation,
        object=record.value if entity is None else entity.label,
        subject_id=subject.entity_id,
        object_id=None if entity is None else entity.entity_id,
        since=snapshot.when(record.since),
        until=None if record.until is None else snapshot.when(record.until),
        retired=record.retired,
        learned_at=snapshot.when(record.created_at),
        confidence=record.confidence,
        # The record stays in RAM, where a caller's edits must not reach it.
        properties=deepcopy(record.properties) if record.properties else {},
        score=score,
        sources=list(dict.fromkeys(source.note_id for source in record.sources)),
        quotes=[source.quote for source in record.sources],
    )

"""Facts as callers get them, from `mem.facts` and from recall alike."""

from copy import deepcopy

from graphmem.model.facts import Fact, FactRecord
from graphmem.model.records import NOWHERE
from graphmem.space.snapshot import Snapshot


def fact_result(space: Snapshot, record: FactRecord, score: float | None = None) -> Fact:
    subject = space.thing(record.subject)
    entity = None if record.object == NOWHERE else space.thing(record.object)
    return Fact(
        fact_id=record.id,
        subject=subject.label,
        relation=record.relation,
        object=record.value if entity is None else entity.label,
        subject_id=subject.entity_id,
        object_id=None if entity is None else entity.entity_id,
        since=space.when(record.since),
        until=None if record.until is None else space.when(record.until),
        retired=record.retired,
        learned_at=space.when(record.created_at),
        confidence=record.confidence,
        # The record stays in RAM, where a caller's edits must not reach it.
        properties=deepcopy(record.properties) if record.properties else {},
        score=score,
    )

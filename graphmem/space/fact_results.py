"""Facts as callers get them, from `mem.facts` and from recall alike."""

from graphmem.model.facts import Fact, FactRecord
from graphmem.space.snapshot import Snapshot


def fact_result(space: Snapshot, record: FactRecord) -> Fact:
    return Fact(fact_id=record.id)

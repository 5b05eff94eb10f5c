"""A note's record as the `Note` that callers get."""

from graphmem.core.records import NoteRecord
from graphmem.core.values import fold_name
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.notes.schema import Note


def note_result(snapshot: Snapshot, record: NoteRecord) -> Note:
    implied = {fold_name(name) for name in (record.actor or "", *record.tags)}
    return Note(
        note_id=record.id,
        text=record.text,
        time=snapshot.when(record.time),
        actor=record.actor,
        stream=record.stream,
        about=[
            label for label in map(snapshot.label, record.about) if label and fold_name(label) not in implied
        ],
        memory_type=record.memory_type,
        layer=record.layer,
        importance=record.importance,
        surprise=record.surprise,
        pose=record.pose and [record.pose.x, record.pose.y, record.pose.yaw],
        tags=record.tags,
        access_count=record.access_count,
        last_accessed_at=None if record.last_accessed_at is None else snapshot.when(record.last_accessed_at),
        properties=record.properties,
        key=record.key,
        replaced_at=None if record.replaced_at is None else snapshot.when(record.replaced_at),
    )

"""Documents: an entity for each, and a note about it for each of its sections."""

from collections import defaultdict

from graphmem.core.edge_keys import edge_key
from graphmem.core.kinds import EdgeType
from graphmem.core.memory_types import MemoryType
from graphmem.core.records import Entity, NoteRecord
from graphmem.engine.index.name_index import by_guid
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import create
from graphmem.engine.transactions.removal import remove_notes, remove_unused
from graphmem.semantic.notes.schema import Document, OfFolder, Section, StoredDocument
from graphmem.semantic.notes.writing import write_note

_GUID = "document:"


def store_document(space: Space, request: Document) -> StoredDocument:
    """A section whose text is as it was keeps its note."""
    with space.writing() as draft:
        document = _document(draft, request.name)
        old: defaultdict[str, list[NoteRecord]] = defaultdict(list)
        for note in draft.scan(sorted(draft.neighbours(document.seq, EdgeType.MENTIONS, incoming=True))):
            if isinstance(note, NoteRecord) and note.properties.get("document") == request.name:
                old[note.text].append(note)
        before, loose = sum(map(len, old.values())), {document.seq}
        notes = [
            old[each.text].pop(0) if old.get(each.text) else _write(draft, document, request.name, each)
            for each in request.sections
        ]
        for note, section in zip(notes, request.sections, strict=True):
            loose |= _relink(draft, note, [name for name in section.links if name != request.name])
        folder = document.properties.get("folder")
        if request.folder not in (None, folder):
            draft.edit(document, draft.now).properties["folder"] = request.folder
        remove_notes(draft, gone := [note.seq for same in old.values() for note in same])
        remove_unused(draft, loose)
        return StoredDocument(
            name=request.name,
            note_ids=[note.id for note in notes],
            added=len(notes) - before + len(gone),
            removed=len(gone),
            moved=None not in (folder, request.folder) and folder != request.folder,
        )


def list_documents(space: Space, request: OfFolder) -> list[str]:
    with space.reading() as snapshot:
        return sorted(
            thing.guid.removeprefix(_GUID)
            for thing in snapshot.index.things.values()
            if thing.guid
            and thing.guid.startswith(_GUID)
            and thing.properties.get("folder") == request.folder
        )


def _document(draft: Draft, name: str) -> Entity:
    known = draft.lookup(by_guid(_GUID + name), Entity)
    return (
        known[0] if known else create(draft, Entity, name, draft.now, guid=_GUID + name, category="document")
    )


def _write(draft: Draft, document: Entity, name: str, section: Section) -> NoteRecord:
    return write_note(
        draft,
        section.text,
        time=draft.now,
        about=[document.seq],
        memory_type=MemoryType.SEMANTIC.value,
        properties={"document": name} | ({"heading": section.heading} if section.heading else {}),
    )


def _relink(draft: Draft, note: NoteRecord, names: list[str]) -> set[int]:
    """Returns the documents that it no longer links to."""
    targets = {_document(draft, name).seq for name in names}
    linked = draft.neighbours(note.seq, EdgeType.RELATED_TO)
    dropped = {
        seq
        for seq in linked.keys() - targets
        if (getattr(draft.thing(seq), "guid", None) or "").startswith(_GUID)
    }
    for seq in sorted(dropped):
        draft.cut(edge_key(note.seq, EdgeType.RELATED_TO, seq))
    for seq in sorted(targets):
        draft.link(note.seq, EdgeType.RELATED_TO, seq, draft.now)
    return dropped

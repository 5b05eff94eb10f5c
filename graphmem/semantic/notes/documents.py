"""Documents: an entity for each, and a note about it for each of its sections."""

from collections import defaultdict

from graphmem.core.edge_keys import edge_key
from graphmem.core.kinds import EdgeType
from graphmem.core.memory_types import MemoryType
from graphmem.core.records import Concept, Entity, NoteRecord, Thing
from graphmem.engine.index.name_index import by_guid
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import create, obtain
from graphmem.engine.transactions.removal import remove_notes, remove_unused
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.notes.schema import (
    Document,
    FolderNames,
    OfFolder,
    Section,
    StoredDocument,
    digest_of_texts,
)
from graphmem.semantic.notes.writing import write_note

_GUID = "document:"
# In `private`, it tells a section from a caller's note about the document, and holds the file's tags.
_SECTION = "section"


def store_document(space: Space, request: Document) -> StoredDocument:
    """A section whose text is as it was keeps its note."""
    with space.writing() as draft:
        document = _document(draft, request.name)
        old: defaultdict[tuple[str, ...], list[NoteRecord]] = defaultdict(list)
        for note in _sections(draft, document):
            old[note.text, *note.private.get(_SECTION, ())].append(note)
        before, loose = sum(map(len, old.values())), {document.seq}
        notes = [
            same.pop(0)
            if (same := old.get((each.text, *each.tags)))
            else _write(draft, document, request.name, each)
            for each in request.sections
        ]
        for note in notes:
            if _SECTION not in note.private:
                draft.edit(note).private[_SECTION] = []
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


def name_folder(space: Space, request: FolderNames) -> str:
    """The lead that the folder has, or else the first under which no other folder has documents.

    Another folder's documents don't count if this one has them all, unchanged: then it has been moved.
    """
    with space.reading() as snapshot:
        filed = {
            thing.guid.removeprefix(_GUID): thing
            for thing in snapshot.index.things.values()
            if thing.guid and thing.guid.startswith(_GUID) and thing.properties.get("folder")
        }
        own = [name for name, thing in filed.items() if thing.properties["folder"] == request.folder]

        def is_taken(lead: str) -> bool:
            start = f"{lead}{request.name}/".lstrip("/")
            is_known = any(name.startswith(start) for name in own)
            for name, thing in filed.items():
                if thing.properties["folder"] == request.folder or not name.startswith(start):
                    continue
                digest = request.digests.get(name.removeprefix(lead))
                # A folder that has its name already gives it up only where two documents would collide.
                if is_known and digest is None:
                    continue
                texts = [note.text for note in _sections(snapshot, thing)]
                if texts and digest != digest_of_texts(texts):
                    return True
            return False

        used = [
            lead for lead in request.leads if any(name.startswith(f"{lead}{request.name}/") for name in own)
        ]
        return next((lead for lead in (*used[::-1], *request.leads) if not is_taken(lead)), request.leads[-1])


def _sections(snapshot: Snapshot, document: Thing) -> list[NoteRecord]:
    linked = snapshot.scan(sorted(snapshot.neighbours(document.seq, EdgeType.MENTIONS, incoming=True)))
    name = (document.guid or "").removeprefix(_GUID)
    notes = [n for n in linked if isinstance(n, NoteRecord) and n.properties.get("document") == name]
    # Format 2 marked no section. It gave them no other properties, and no key, speaker or stream.
    return [note for note in notes if _SECTION in note.private] or [
        note
        for note in notes
        if note.properties.keys() <= {"document", "heading"} and not (note.key or note.actor or note.stream)
    ]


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
        about=list(
            dict.fromkeys(
                [document.seq, *(obtain(draft, Concept, tag, draft.now).seq for tag in section.tags)]
            )
        ),
        tags=list(dict.fromkeys(section.tags)),
        private={_SECTION: section.tags},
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

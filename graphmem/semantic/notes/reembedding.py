"""Re-embedding notes, in resumable steps: void the old vectors, list what lacks one, and add it."""

import hashlib
from itertools import islice

from graphmem.core.records import NoteRecord
from graphmem.engine.text.tokenizer import parts
from graphmem.engine.transactions.access import Space
from graphmem.semantic.notes.schema import (
    EmbedderChoice,
    NewVectors,
    OfEmbedder,
    Unembedded,
)
from graphmem.semantic.notes.text_index import note_texts
from graphmem.semantic.notes.vectors import EMBEDDING, check_embedder, embedding_of, packed_vector

PAGE_NOTES = 128
PAGE_PARTS = 256


def set_embedder(space: Space, request: EmbedderChoice) -> None:
    with space.writing() as draft:
        if (draft.header.embedder, draft.header.dimensions) != (request.embedder, request.dimensions):
            draft.header.embedder, draft.header.dimensions = request.embedder, request.dimensions
            draft.next_number(EMBEDDING)


def unembedded_notes(space: Space, request: OfEmbedder) -> list[Unembedded]:
    with space.reading() as snapshot:
        check_embedder(snapshot, request.embedder)
        page: list[Unembedded] = []
        room = PAGE_PARTS
        for note in snapshot.nodes(islice(reversed(note_texts(snapshot).unembedded), PAGE_NOTES)):
            pieces = parts(note.text)
            if page and len(pieces) > room:
                break
            page.append(Unembedded(note_id=note.id, digest=text_digest(note), parts=pieces))
            room -= len(pieces)
        return page


def add_note_vectors(space: Space, request: NewVectors) -> int:
    with space.writing() as draft:
        held, added = draft.by_ids(given.note_id for given in request.notes), 0
        for given in request.notes:
            note = held.get(given.note_id)
            if isinstance(note, NoteRecord) and text_digest(note) == given.digest:
                note = draft.edit(note)
                note.vector = b"".join(
                    packed_vector(draft, v, request.embedder) or b"" for v in given.vectors
                )
                note.embedding = embedding_of(draft.header)
                added += 1
        return added


def text_digest(note: NoteRecord) -> str:
    return hashlib.blake2b(note.text.encode(), digest_size=8).hexdigest()

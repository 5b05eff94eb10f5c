"""The function that runs each operation of `notes`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.semantic.notes import schema
from graphmem.semantic.notes.documents import list_documents, name_folder, store_document
from graphmem.semantic.notes.listing import get_note, keyed_notes, list_keys, list_notes
from graphmem.semantic.notes.reembedding import add_note_vectors, set_embedder, unembedded_notes
from graphmem.semantic.notes.writing import correct, remember

HANDLERS: Handlers = [
    handler(schema.STORE_DOCUMENT, store_document),
    handler(schema.LIST_DOCUMENTS, list_documents),
    handler(schema.NAME_FOLDER, name_folder),
    handler(schema.GET_NOTE, get_note),
    handler(schema.LIST_NOTES, list_notes),
    handler(schema.LIST_KEYS, list_keys),
    handler(schema.KEYED_NOTES, keyed_notes),
    handler(schema.SET_EMBEDDER, set_embedder),
    handler(schema.UNEMBEDDED_NOTES, unembedded_notes),
    handler(schema.ADD_NOTE_VECTORS, add_note_vectors),
    handler(schema.REMEMBER, remember),
    handler(schema.CORRECT_NOTE, correct),
]

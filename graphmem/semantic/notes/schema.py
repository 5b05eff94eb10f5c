"""Request and result types of notes and their vectors, and their operations."""

import hashlib
import shlex
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, RootModel

from graphmem.core.batches import one_or_list
from graphmem.core.errors import Conflict
from graphmem.core.memory_types import Layer, MemoryType
from graphmem.core.models import Model, Request
from graphmem.core.operation import ById, Embeds, Operation, Period
from graphmem.core.times import Time
from graphmem.core.values import (
    MAX_BATCH,
    MAX_DIMENSIONS,
    MAX_ITEMS,
    MAX_LABEL,
    Count,
    Id,
    Label,
    Labels,
    Properties,
    Share,
    Text,
    Vector,
)

MAX_DOCUMENT_NAME = 240
DocumentName = Annotated[Label, Field(max_length=MAX_DOCUMENT_NAME)]


class Note(Model):
    """A piece of text: a message, a document, a profile line, a summary or a lesson."""

    _brief = ("note_id", "time", "actor", "text")

    note_id: str
    text: str
    time: datetime
    actor: str | None
    stream: str | None
    about: list[str] = Field(description="Labels of what it was said to be about, or was observed with")
    memory_type: MemoryType
    layer: Layer
    importance: float
    surprise: float
    pose: list[float] | None = Field(default=None, description="The [x, y, yaw] at which it was observed")
    tags: list[str]
    access_count: int
    last_accessed_at: datetime | None
    properties: dict[str, Any]
    key: str | None = None
    replaced_at: datetime | None = Field(default=None, description="When a later note took its key")
    space: str | None = Field(default=None, description="Where a recall from several spaces found it")

    @property
    def id(self) -> str:
        """The same as `note_id`."""
        return self.note_id


class NewNote(Request):
    id: Id | None = Field(default=None, description="Applied once")
    text: Text
    about: Labels = Field(
        default_factory=list, description="Things by name; an unknown one becomes an entity"
    )
    time: Time | None = None
    actor: Label | None = None
    stream: Id | None = Field(default=None, description="The notes of a stream follow one another")
    memory_type: MemoryType = MemoryType.SEMANTIC
    importance: Share = 0.5
    tags: Labels = Field(default_factory=list)
    properties: Properties | None = None
    vector: Vector | None = None
    embedder: Label | None = Field(default=None, description="The name of what made `vector`")
    key: Label | None = Field(default=None, description="It replaces the note that has this key")


class NewNotes(RootModel[Annotated[NewNote | list[NewNote], one_or_list(NewNote, "note")]]):
    """One note, or a list that is committed whole."""

    model_config = ConfigDict(defer_build=True)


class Remembered(Model):
    """What a list of notes did."""

    remembered: int
    duplicates: int


class Section(Request):
    text: Text
    heading: Label | None = None
    links: list[DocumentName] = Field(
        default_factory=list, max_length=MAX_ITEMS, description="The names of the documents that it links to"
    )
    tags: Labels = Field(default_factory=list)


class Document(Request):
    """Its sections take the place of those that a document of this name had."""

    name: DocumentName
    sections: list[Section] = Field(max_length=MAX_BATCH)
    folder: Id | None = Field(default=None, description="Any text that stands for the folder it came from")


class StoredDocument(Model):
    """What storing a document did to its sections."""

    name: str
    note_ids: list[str] = Field(description="Of its sections, in order")
    added: int
    removed: int
    moved: bool = Field(default=False, description="It had come from another folder")


class OfFolder(Request):
    folder: Id


class FolderNames(OfFolder):
    """The names that a folder of documents could have: its own, after any of the `leads`."""

    name: str = Field(max_length=MAX_DOCUMENT_NAME)
    leads: list[Annotated[str, Field(max_length=MAX_DOCUMENT_NAME)]] = Field(
        min_length=1, max_length=MAX_ITEMS
    )
    digests: dict[DocumentName, Id] = Field(
        description="Of each document's sections, by its name without a lead"
    )


def digest_of_texts(texts: Iterable[str]) -> str:
    """The same for any order of them."""
    return hashlib.blake2b("\0".join(sorted(texts)).encode(), digest_size=12).hexdigest()


class Correction(Request):
    """A field that is left out stays as it is."""

    id: Id
    text: Text | None = None
    about: Labels | None = None
    memory_type: MemoryType | None = None
    importance: Share | None = None
    tags: Labels | None = None
    properties: Properties | None = None
    vector: Vector | None = None
    embedder: Label | None = Field(default=None, description="The name of what made `vector`")


class ListNotes(Period):
    about: Label | None = Field(default=None, description="Only those that mention this thing")
    actor: Label | None = None
    stream: Id | None = None
    tag: Label | None = None
    memory_type: MemoryType | None = None
    order: Literal["oldest", "newest"] = "oldest"
    limit: Count | None = None
    offset: Count = 0
    key: Label | None = None
    history: bool = Field(default=False, description="Also those that were replaced")


class KeyPrefix(Request):
    prefix: str = Field(default="", max_length=MAX_LABEL)


class Keys(Request):
    keys: Labels


REMEMBER: Operation[NewNotes, Note | Remembered | None] = Operation(
    "remember", "POST", "notes", NewNotes, Note | Remembered | None, "write", "Store notes", Embeds.REQUEST
)
STORE_DOCUMENT: Operation[Document, StoredDocument] = Operation(
    "store_document",
    "POST",
    "documents",
    Document,
    StoredDocument,
    "write",
    "Store or update a document",
    Embeds.NEW_NOTES,
)
LIST_DOCUMENTS: Operation[OfFolder, list[str]] = Operation(
    "list_documents", "GET", "documents", OfFolder, list[str], "read", "The names of a folder's documents"
)
NAME_FOLDER: Operation[FolderNames, str] = Operation(
    "name_folder",
    "POST",
    "documents/name",
    FolderNames,
    str,
    "write",
    "The lead that tells a folder from its namesakes",
)
LIST_NOTES: Operation[ListNotes, list[Note]] = Operation(
    "list_notes", "GET", "notes", ListNotes, list[Note], "read", "Notes by time"
)
LIST_KEYS: Operation[KeyPrefix, list[str]] = Operation(
    "list_note_keys", "POST", "notes/keys", KeyPrefix, list[str], "read", "The keys that notes have"
)
KEYED_NOTES: Operation[Keys, list[Note]] = Operation(
    "keyed_notes", "POST", "notes/keyed", Keys, list[Note], "read", "The notes that have these keys"
)
GET_NOTE: Operation[ById, Note | None] = Operation(
    "get_note", "GET", "notes/{id}", ById, Note | None, "read", "One note"
)
CORRECT_NOTE: Operation[Correction, Note] = Operation(
    "correct_note", "PATCH", "notes/{id}", Correction, Note, "write", "Change a note in place", Embeds.REQUEST
)

# What a space records when its first vector comes without an embedder's name.
OWN_VECTORS = "own vectors"


def other_embedder(space: str, recorded: str, given: str) -> Conflict:
    option = given if given == "minilm" or given.startswith("sentence-transformers:") else "MODULE:OBJECT"
    return Conflict(
        f"space {space!r} was embedded with {recorded!r}, not {given!r}; open it as it was, or re-embed it "
        f"with `graphmem reembed --space {shlex.quote(space)} --embedder {option}` or `mem.reembed(embedder)`"
    )


class EmbedderChoice(Request):
    embedder: Label
    dimensions: int = Field(ge=1, le=MAX_DIMENSIONS)


class OfEmbedder(Request):
    embedder: Label


class Unembedded(Model):
    """A note that has no vector, in the parts that get one each."""

    note_id: str
    digest: str = Field(description="Of its text, so that a vector for text since corrected is dropped")
    parts: list[str]


class NoteVectors(Request):
    note_id: Id
    digest: Id
    vectors: Annotated[list[Vector], Field(min_length=1, max_length=2 * MAX_ITEMS)]


class NewVectors(OfEmbedder):
    notes: Annotated[list[NoteVectors], Field(max_length=MAX_ITEMS)]


SET_EMBEDDER: Operation[EmbedderChoice, None] = Operation(
    "set_embedder", "POST", "embedder", EmbedderChoice, None, "write", "Change embedder, and void the vectors"
)
UNEMBEDDED_NOTES: Operation[OfEmbedder, list[Unembedded]] = Operation(
    "unembedded_notes",
    "POST",
    "notes/unembedded",
    OfEmbedder,
    list[Unembedded],
    "read",
    "Some notes without vectors",
)
ADD_NOTE_VECTORS: Operation[NewVectors, int] = Operation(
    "add_note_vectors", "POST", "notes/vectors", NewVectors, int, "write", "Give notes their vectors"
)

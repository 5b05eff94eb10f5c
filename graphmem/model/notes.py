"""Notes: every piece of text that a space holds."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import field
from pydantic import ConfigDict, Field, RootModel

from graphmem.model.base import Model, Request
from graphmem.model.batching import one_or_list
from graphmem.model.episodes import Period
from graphmem.model.layers import Layer, MemoryType, layer_of
from graphmem.model.operation import ById, Operation
from graphmem.model.records import NOWHERE, Node
from graphmem.model.times import Time
from graphmem.model.values import Count, Id, Label, Labels, Properties, Share, Text, Vector

# A longer note is indexed in overlapping parts of this size, which is about what a sentence embedder reads.
# Stored vectors follow the parts, so a change here needs every space re-embedded.
PART_CHARACTERS = 1_400
PART_OVERLAP = 200


class NoteRecord(Node, tag="note", kw_only=True):
    shown = ("text", "actor", "stream", "memory_type", "layer", "importance", "tags", "access_count")
    shown_times = ("time", "last_accessed_at")

    text: str
    time: int
    actor: str | None = None
    stream: str | None = None
    stream_number: int = NOWHERE
    # The step that observed it, if one did.
    step: int = NOWHERE
    about: list[int] = field(default_factory=list)
    memory_type: str = "episodic"
    # That of the observation that made it.
    surprise: float = 0.0
    importance: float = 0.5
    tags: list[str] = field(default_factory=list)
    access_count: int = 0
    last_accessed_at: int | None = None
    # Signed bytes: one vector, or one for each part. It counts only in the embedding that made it.
    vector: bytes | None = None
    embedding: int = 0
    # What the capability that wrote it needs to keep, such as a lesson's evidence.
    private: dict[str, Any] = field(default_factory=dict)

    @property
    def layer(self) -> str:
        return layer_of(self.memory_type).value

    def span(self) -> tuple[int, int, int]:
        return self.time, self.time, self.stream_number


class Note(Model):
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
    tags: list[str]
    access_count: int
    last_accessed_at: datetime | None
    properties: dict[str, Any]

    @property
    def id(self) -> str:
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


class NewNotes(RootModel[Annotated[NewNote | list[NewNote], one_or_list(NewNote, "note")]]):
    """One note, or a list that is committed whole."""

    model_config = ConfigDict(defer_build=True)


class Remembered(Model):
    """What a list of notes did."""

    remembered: int
    duplicates: int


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


REMEMBER: Operation[NewNotes, Note | Remembered | None] = Operation(
    "remember", "POST", "notes", NewNotes, Note | Remembered | None, "write", "Store notes"
)
LIST_NOTES: Operation[ListNotes, list[Note]] = Operation(
    "list_notes", "GET", "notes", ListNotes, list[Note], "read", "Notes by time"
)
GET_NOTE: Operation[ById, Note | None] = Operation(
    "get_note", "GET", "notes/{id}", ById, Note | None, "read", "One note"
)
CORRECT_NOTE: Operation[Correction, Note] = Operation(
    "correct_note", "PATCH", "notes/{id}", Correction, Note, "write", "Change a note in place"
)

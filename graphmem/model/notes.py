"""Notes: every piece of text that a space holds."""

from datetime import datetime
from typing import Any

from msgspec import field

from graphmem.model.base import Model
from graphmem.model.layers import Layer, MemoryType, layer_of
from graphmem.model.records import NOWHERE, Node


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
    # Little-endian 32-bit floats.
    vector: bytes | None = None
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

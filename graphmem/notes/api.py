"""Remembering, fetching and correcting notes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, cast

from numpy.typing import ArrayLike

from graphmem.core.batches import in_chunks
from graphmem.core.handle import Handle
from graphmem.core.models import Rows
from graphmem.core.times import TimeLike
from graphmem.embedders.protocol import Embedder
from graphmem.notes.schema import (
    CORRECT_NOTE,
    GET_NOTE,
    LIST_NOTES,
    REMEMBER,
    NewNote,
    NewNotes,
    Note,
    Remembered,
)


class Notes(Handle):
    """`mem.notes`: every piece of text, whether observed, remembered or learned."""

    def get(self, id: str) -> Note | None:
        return self._connection.call(GET_NOTE, id=id)

    def list_all(
        self,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
        *,
        about: str | None = None,
        actor: str | None = None,
        stream: str | None = None,
        tag: str | None = None,
        memory_type: str | None = None,
        order: Literal["oldest", "newest"] = "oldest",
        limit: int | None = None,
        offset: int = 0,
    ) -> Rows[Note]:
        """By time. `about` keeps those that mention a thing, and `limit` and `offset` page the list."""
        filters = {"about": about, "actor": actor, "stream": stream, "tag": tag, "memory_type": memory_type}
        return self._connection.rows(
            LIST_NOTES, since=since, until=until, order=order, limit=limit, offset=offset, **filters
        )

    def list_recent(self, n: int = 10, *, stream: str | None = None) -> Rows[Note]:
        """Newest first."""
        return self.list_all(stream=stream, order="newest", limit=n)

    def correct(
        self,
        id: str,
        text: str | None = None,
        *,
        about: Sequence[str] | None = None,
        memory_type: str | None = None,
        importance: float | None = None,
        tags: Sequence[str] | None = None,
        properties: Mapping[str, Any] | None = None,
        vector: ArrayLike | None = None,
    ) -> Note:
        """Replace what is given. The note keeps its id, time, neighbours and episode."""
        details = {
            "memory_type": memory_type,
            "importance": importance,
            "tags": tags,
            "properties": properties,
        }
        return self._connection.call(CORRECT_NOTE, id=id, text=text, about=about, vector=vector, **details)


class NoteMethods(Handle):
    def remember(
        self,
        text: str,
        *,
        id: str | None = None,
        about: Sequence[str] | None = None,
        time: TimeLike | None = None,
        actor: str | None = None,
        stream: str | None = None,
        memory_type: str | None = None,
        importance: float | None = None,
        tags: Sequence[str] | None = None,
        properties: Mapping[str, Any] | None = None,
        vector: ArrayLike | None = None,
    ) -> Note | None:
        """Store a note that belongs to no episode. `memory_type` is "semantic" unless it is given.

        An `id` is applied once. Sent again, it returns its note, or None if that has been forgotten.
        """
        fields: dict[str, Any] = {
            "id": id,
            "about": about,
            "time": time,
            "actor": actor,
            "stream": stream,
            "vector": vector,
        }
        details = {
            "memory_type": memory_type,
            "importance": importance,
            "tags": tags,
            "properties": properties,
        }
        note = NewNote._parse({"text": text} | {k: v for k, v in (fields | details).items() if v is not None})
        return cast(Note | None, self._connection.send(REMEMBER, NewNotes.model_construct(note)))

    def remember_many(self, notes: Iterable[str | Mapping[str, Any]]) -> Remembered:
        """Each is a text, or a dict of the arguments of `remember`. All are checked before any is stored."""
        if isinstance(notes, Iterable) and not isinstance(notes, str | bytes | Mapping):
            notes = ({"text": note} if isinstance(note, str) else note for note in notes)
        sent = in_chunks(
            notes, NewNote, lambda chunk: self._connection.send(REMEMBER, NewNotes.model_construct(chunk))
        )
        chunks = cast(list[Remembered], sent)
        return Remembered(
            remembered=sum(chunk.remembered for chunk in chunks),
            duplicates=sum(chunk.duplicates for chunk in chunks),
        )

    def reembed(self, embedder: Embedder | str, *, progress: Callable[[int], object] | None = None) -> int:
        """Make `embedder` the space's, and embed every note and fact anew. Returns how many notes.

        Recall works throughout. If it is interrupted, call it again. `progress` gets each page's count.
        """
        return self._connection.backend.reembed(self._connection.scope, embedder, progress)

"""Public methods of notes: remember, list, correct and re-embed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, cast

from numpy.typing import ArrayLike

from graphmem.core.batches import in_chunks
from graphmem.core.handle import Handle
from graphmem.core.models import Rows
from graphmem.core.times import TimeLike
from graphmem.embedders.protocol import Embedder
from graphmem.semantic.notes.schema import (
    CORRECT_NOTE,
    GET_NOTE,
    KEYED_NOTES,
    LIST_KEYS,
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
        """Get one note.

        Args:
            id: Its `note_id`.

        Returns:
            The note, or None if there is none with that id.
        """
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
        key: str | None = None,
        history: bool = False,
        order: Literal["oldest", "newest"] = "oldest",
        limit: int | None = None,
        offset: int = 0,
    ) -> Rows[Note]:
        """List the notes of a period that pass every filter.

        Args:
            since: The start of the period; by default unbounded.
            until: The end of the period, exclusive; by default unbounded.
            about: Only those that mention this thing, by label, alias, guid or node id.
            actor: Only those of this actor.
            stream: Only those of this stream.
            tag: Only those with this tag.
            memory_type: Only those of this type, such as "profile".
            key: Only the one that has this key. It is looked up, and not searched for.
            history: Also those that a later note with their key has replaced.
            order: Whether the "oldest" or the "newest" comes first.
            limit: The most to return; by default all.
            offset: How many to skip first.

        Returns:
            The notes, by time.
        """
        filters = {"about": about, "actor": actor, "stream": stream, "tag": tag, "memory_type": memory_type}
        return self._connection.rows(
            LIST_NOTES,
            key=key,
            history=history,
            since=since,
            until=until,
            order=order,
            limit=limit,
            offset=offset,
            **filters,
        )

    def list_recent(self, n: int = 10, *, stream: str | None = None) -> Rows[Note]:
        """List the latest notes.

        Args:
            n: The most to return.
            stream: Only those of this stream.

        Returns:
            The notes, newest first.
        """
        return self.list_all(stream=stream, order="newest", limit=n)

    def list_keys(self, prefix: str = "") -> list[str]:
        """List the keys that notes have, without loading the notes.

        Args:
            prefix: Only those that start with exactly this text.

        Returns:
            The keys, in order of first use.
        """
        return self._connection.call(LIST_KEYS, prefix=prefix)

    def list_by_keys(self, keys: Sequence[str]) -> Rows[Note]:
        """Look up the notes that have these keys.

        Args:
            keys: Up to 1,000 keys.

        Returns:
            The current note of each key that has one, in the order of the keys.
        """
        return self._connection.rows(KEYED_NOTES, keys=keys)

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
        """Change a note in place. What is given replaces the old value, and the rest stays.

        The note keeps its id, time, neighbours and episode.

        Args:
            id: Its `note_id`.
            text: Its new text. The summaries made from the old text are removed.
            about: The names of what it is about. An unknown name makes an entity.
            memory_type: Its type, as for `remember`.
            importance: From 0 to 1.
            tags: All of its tags.
            properties: All of its JSON data; this is not merged.
            vector: Your own embedding of it.

        Returns:
            The note as changed.

        Raises:
            NotFound: No note has that id.
            InvalidInput: This would change a summary's type, or `vector` differs in size from the space's.
        """
        details = {
            "memory_type": memory_type,
            "importance": importance,
            "tags": tags,
            "properties": properties,
        }
        return self._connection.call(CORRECT_NOTE, id=id, text=text, about=about, vector=vector, **details)


class NoteMethods(Handle):
    """The methods of `Memory` that store and embed notes."""

    def remember(
        self,
        text: str,
        *,
        id: str | None = None,
        key: str | None = None,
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
        """Store a note that belongs to no episode.

        Args:
            text: Up to 1,000,000 characters, and not blank.
            id: The note's id; by default generated. It is applied once, so a resend is safe.
            key: A name for the matter, such as "address". The note that has this key is replaced: it stays
                as history, which recall and context leave out.
            about: The names of what it is about. An unknown name makes an entity.
            time: When it was said or written; by default now.
            actor: Who said or wrote it. It becomes an entity.
            stream: A stream whose previous note it follows; by default none.
            memory_type: "semantic" (the default), "episodic", "profile", "summary", "reflection", "strategy",
                or "sensory", which by default expires after 24 hours.
            importance: From 0 to 1; by default 0.5.
            tags: Topics, each of which becomes a concept.
            properties: Any JSON data to keep with it.
            vector: Your own embedding of it; up to 8,192 numbers.

        Returns:
            The note. A resend returns the stored note, or None if that has been forgotten.

        Raises:
            InvalidInput: The text is blank or too long, or `vector` differs in size from the space's.
            Ambiguous: `actor` names several entities.
            Conflict: `id` was already used for other content.
        """
        fields: dict[str, Any] = {
            "id": id,
            "key": key,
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
        """Store notes in order, in batches.

        The form of all is checked before any is written. They are then committed up to 1,000 at a time, and
        an error's `committed` says how many were stored before it.

        Args:
            notes: Texts, or dicts of the arguments of `remember`.

        Returns:
            How many were `remembered`, and how many were `duplicates` of an id already applied.

        Raises:
            InvalidInput: An item is not a valid note.
            Ambiguous: An actor names several entities.
            Conflict: An id was already used for other content.
        """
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
        """Make an embedder the space's, and give every note and fact its vector.

        Recall works throughout. If it is interrupted, call it again to continue.

        Args:
            embedder: "minilm", or an `Embedder`.
            progress: Called after each page of notes, with the number in that page.

        Returns:
            How many notes this call embedded.

        Raises:
            InvalidInput: It is not an embedder, can't be loaded, or returns vectors that aren't valid.
        """
        return self._connection.backend.reembed(self._connection.scope, embedder, progress)

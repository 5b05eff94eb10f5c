"""A session of the OpenAI Agents SDK, kept as one stream of notes. It needs the extra `agents`."""

import asyncio
import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from graphmem.asynchronous import AsyncMemory
from graphmem.core.errors import InvalidInput, NotFound
from graphmem.core.values import MAX_ID, MAX_TEXT
from graphmem.memory import Memory
from graphmem.semantic.notes.originals import SESSION_ITEM
from graphmem.semantic.notes.schema import Note

try:
    from agents import SessionSettings, TResponseInputItem
except ModuleNotFoundError as error:
    raise ImportError(
        'GraphmemSession needs the extra `agents`. In a clone of graphmem: pip install ".[agents]"'
    ) from error

__all__ = ["GraphmemSession"]

_STREAM = "session:"
# The fields of an item that nobody said, and what an encoded picture or sound looks like.
_MACHINERY = re.compile(r"(.*_)?id|type|role|status|phase|detail|encrypted_content|provider_data|logprobs")
_ENCODED = re.compile(r"data:\S{1,100};base64,\S*|[A-Za-z0-9+/=_-]{200,}")
_SPEAKERS = ("user", "assistant")
_IMPORTANCE_OF_OTHERS = 0.2


class GraphmemSession:
    """A `Session` in one space. Each item is a note, so `recall` finds what any of its sessions said.

    Args:
        mem: An open handle, blocking or async. It stays yours to close.
        session_id: Any text that tells the conversation from the space's others.
        session_settings: The SDK's settings, whose `limit` is the default of `get_items`.
    """

    def __init__(
        self, mem: Memory | AsyncMemory, session_id: str, session_settings: SessionSettings | None = None
    ) -> None:
        if not isinstance(session_id, str):
            raise InvalidInput(f"a session's id is a string, not a {type(session_id).__name__}")
        self._mem = mem.sync if isinstance(mem, AsyncMemory) else mem
        self.session_id, self.session_settings = session_id, SessionSettings().resolve(session_settings)

    @property
    def stream(self) -> str:
        """The stream of its notes: "session:" and its id, or a digest if the id can't name a stream."""
        name = _STREAM + self.session_id
        if len(name) <= MAX_ID and name.isprintable():
            return name
        return f"session#{hashlib.blake2b(name.encode(errors='surrogatepass'), digest_size=16).hexdigest()}"

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """Get the conversation.

        Args:
            limit: Only so many of the latest; by default that of the settings, or all.

        Returns:
            The items as they were given, oldest first.
        """
        limit = self.session_settings.limit if limit is None else limit
        return [_item(note) for note in reversed(await asyncio.to_thread(self._latest, limit))]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Add to the conversation. Up to 1,000 items, of 2,000,000 characters in all, are one commit.

        Args:
            items: Messages, tool calls, their results, and items of any other kind.

        Raises:
            InvalidInput: An item is not a dict of JSON data. Nothing was written.
        """
        await asyncio.to_thread(self._add, [_note(item) for item in items])

    async def pop_item(self) -> TResponseInputItem | None:
        """Forget the latest item.

        Returns:
            The item, or None if there is none.
        """
        return await asyncio.to_thread(self._pop)

    async def clear_session(self) -> None:
        """Forget the conversation, with what was derived from it."""
        await asyncio.to_thread(self._mem.forget, stream=self.stream)

    def _latest(self, limit: int | None) -> list[Note]:
        """Newest first. The stream may also hold summaries, so a fetch can be too short."""
        if limit is not None and limit <= 0:
            return []
        count = limit
        while True:
            notes = self._mem.notes.list_all(stream=self.stream, order="newest", limit=count)
            own = [note for note in notes if SESSION_ITEM in note.properties]
            if count is None or limit is None or len(notes) < count or len(own) >= limit:
                return own[:limit]
            count *= 2

    def _add(self, notes: list[dict[str, Any]]) -> None:
        # Notes are listed by time, which a clock that is set back must not reorder.
        ahead = self._mem.notes.list_all(datetime.now(UTC), stream=self.stream, order="newest", limit=1)
        place = {"stream": self.stream, "time": ahead[0].time if ahead else None}
        self._mem.remember_many(note | place for note in notes)

    def _pop(self) -> TResponseInputItem | None:
        while latest := self._latest(1):
            # Another caller may take it first.
            with suppress(NotFound):
                self._mem.forget(note=latest[0].id)
                return _item(latest[0])
        return None


def _note(item: Any) -> dict[str, Any]:
    if not isinstance(item, dict):
        raise InvalidInput(f"an item is a dict, not a {type(item).__name__}")
    try:
        stored, text = json.dumps(item), "\n".join(_words(item))
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"an item is not JSON data: {error}") from None
    said = {"actor": item["role"]} if item.get("role") in _SPEAKERS else {"importance": _IMPORTANCE_OF_OTHERS}
    text = text[:MAX_TEXT].encode(errors="replace").decode()
    return said | {
        "text": text if text.strip() else "…",
        "memory_type": "episodic",
        "properties": {SESSION_ITEM: stored},
    }


def _words(value: Any) -> Iterator[str]:
    """All that an item says, so that `forget` finds it by any of its words."""
    if isinstance(value, dict):
        value = [inner for name, inner in value.items() if not _MACHINERY.fullmatch(str(name))]
    if isinstance(value, list | tuple):
        yield from (text for inner in value for text in _words(inner))
    elif isinstance(value, str) and value and not _ENCODED.fullmatch(value):
        yield value


def _item(note: Note) -> TResponseInputItem:
    item: TResponseInputItem = json.loads(note.properties[SESSION_ITEM])
    return item

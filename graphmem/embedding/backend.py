"""A backend that embeds text on its way in, before any lock is taken."""

import warnings
from typing import Any

from pydantic import RootModel

from graphmem.embedding.facts import FACT_OPERATIONS, call_with_meaning
from graphmem.embedding.protocol import Embedder, embed
from graphmem.model.embedding import ADD_NOTE_VECTORS, UNEMBEDDED_NOTES, NewVectors, NoteVectors, OfEmbedder
from graphmem.model.graph import INFO
from graphmem.model.notes import PART_CHARACTERS
from graphmem.model.operation import Backend, Nothing, Operation, Q, R, Scope

# Their requests hold `text` or `query`, `vector` and `embedder`.
_CARRY_TEXT = frozenset({"observe", "remember", "correct_note", "recall", "context"})
# Their handlers make up the text of notes, which can only be embedded afterwards.
_WRITE_TEXT = frozenset({"reflect", "maintain", "import_foreign"})
# How many pages of older notes one write embeds on the side. `reembed` has no such limit.
_PAGES_ON_THE_SIDE = 8
_REMEMBERED_SPACES = 10_000


class EmbeddingBackend:
    """If the embedder is only `implied` by one space's record, it serves only spaces that record it."""

    def __init__(self, inner: Backend, embedder: Embedder | None, *, implied: bool) -> None:
        self.inner, self._embedder, self._implied = inner, embedder, implied
        self._chosen: dict[str, Embedder | None] = {}
        self._caught_up: set[str] = set()

    def embedder(self, scope: Scope) -> Embedder | None:
        if scope.space in self._chosen:
            return self._chosen[scope.space]
        if self._embedder is None or not self._implied:
            return self._embedder
        recorded = self.inner.call(INFO, scope, Nothing()).embedder
        return self.choose(scope, self._embedder if recorded == self._embedder.name else None)

    def choose(self, scope: Scope, embedder: Embedder | None) -> Embedder | None:
        self._chosen[scope.space] = embedder
        return embedder

    def call(self, operation: Operation[Q, R], scope: Scope, request: Q) -> R:
        name = operation.name
        if name in FACT_OPERATIONS and (embedder := self.embedder(scope)):
            return call_with_meaning(self.inner, embedder, operation, scope, request)
        if not (name in _CARRY_TEXT or name in _WRITE_TEXT) or (embedder := self.embedder(scope)) is None:
            return self.inner.call(operation, scope, request)
        if name in _WRITE_TEXT:
            result = self.inner.call(operation, scope, request)
            self._catch_up(scope, embedder)
            return result
        is_write = operation.access == "write"
        request, texts = _embedded(request, embedder, is_write)
        result = self.inner.call(operation, scope, request)
        if (
            is_write
            and texts
            and (scope.space not in self._caught_up or max(map(len, texts)) > PART_CHARACTERS)
        ):
            self._catch_up(scope, embedder)
        return result

    def spaces(self) -> list[str]:
        return self.inner.spaces()

    def close(self) -> None:
        self.inner.close()

    def _catch_up(self, scope: Scope, embedder: Embedder) -> None:
        if len(self._caught_up) >= _REMEMBERED_SPACES:
            self._caught_up.clear()
        self._caught_up.discard(scope.space)
        try:
            if any(not embed_page(self.inner, scope, embedder) for _ in range(_PAGES_ON_THE_SIDE)):
                self._caught_up.add(scope.space)
        except Exception as error:  # The caller's write is committed, and must not seem to have failed.
            warnings.warn(f"some notes have no vector until the next write: {error}", stacklevel=2)


def _embedded(request: Any, embedder: Embedder, is_write: bool) -> tuple[Any, list[str]]:
    """The request with vectors, and the texts that lacked one. A note of several parts gets its own later."""
    body = request.root if isinstance(request, RootModel) else request
    items = list(body) if isinstance(body, list) else [body]
    said = (item.text if hasattr(item, "text") else item.query for item in items)
    texts = {i: text for i, text in enumerate(said) if text and text.strip() and items[i].embedder is None}
    lacking = {i: text for i, text in texts.items() if items[i].vector is None}
    short = {
        i: text[:PART_CHARACTERS]
        for i, text in lacking.items()
        if not is_write or len(text) <= PART_CHARACTERS
    }
    vectors = dict(zip(short, embed(embedder, list(short.values())), strict=True)) if short else {}
    # A vector that comes with a note is taken to be this embedder's, made ahead of time.
    for i in texts if is_write else lacking:
        items[i] = items[i].model_copy(
            update={"embedder": embedder.name, "vector": vectors.get(i, items[i].vector)}
        )
    body = items if isinstance(body, list) else items[0]
    request = request.model_copy(update={"root": body}) if isinstance(request, RootModel) else body
    return request, list(lacking.values())


def vector_of(backend: Backend, scope: Scope, text: str) -> list[float] | None:
    """The vector that a handle's embedder gives a text, or None if the handle has no embedder."""
    embedder = backend.embedder(scope) if isinstance(backend, EmbeddingBackend) else None
    return embed(embedder, [text[:PART_CHARACTERS]])[0] if embedder else None


def embed_page(backend: Backend, scope: Scope, embedder: Embedder) -> int:
    """Give vectors to a page of the notes that lack them, newest first. Returns how many there were."""
    notes = [
        NoteVectors(note_id=note.note_id, digest=note.digest, vectors=embed(embedder, note.parts))
        for note in backend.call(UNEMBEDDED_NOTES, scope, OfEmbedder(embedder=embedder.name))
    ]
    if notes:
        backend.call(ADD_NOTE_VECTORS, scope, NewVectors(embedder=embedder.name, notes=notes))
    return len(notes)

"""A backend that embeds text on its way in to another backend, before any lock is taken."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from graphmem.core.errors import Error, Forbidden, NotFound
from graphmem.core.operation import Backend, Embeds, Nothing, Operation, Q, R, Scope
from graphmem.embedders.minilm import MiniLM
from graphmem.embedders.protocol import Embedder, as_embedder, embed
from graphmem.engine.text.tokenizer import PART_CHARACTERS
from graphmem.episodic.spatial.schema import LIST_KINDS, Search
from graphmem.semantic.facts.schema import (
    ADD_FACT_VECTORS,
    UNEMBEDDED_FACTS,
    EntityId,
    FactVector,
    FactVectors,
    Literal,
    Pattern,
    Soft,
    SoftQuery,
    is_variable,
    sentence,
)
from graphmem.semantic.graph.schema import INFO, RESOLVE, OfEntity
from graphmem.semantic.notes.schema import (
    ADD_NOTE_VECTORS,
    SET_EMBEDDER,
    UNEMBEDDED_NOTES,
    EmbedderChoice,
    NewVectors,
    NoteVectors,
    OfEmbedder,
    other_embedder,
)

# How many pages of older notes one write embeds on the side. `reembed` has no such limit.
_PAGES_ON_THE_SIDE = 8
_REMEMBERED_SPACES = 10_000

# Gives vectors to a page of the notes or facts that lack them, and returns how many there were.
_EmbedPage = Callable[[Backend, Scope, Embedder], int]


class EmbeddingBackend:
    """If the embedder is only `implied` by one space's record, it serves only spaces that record it."""

    def __init__(self, inner: Backend, embedder: Embedder | None, *, implied: bool) -> None:
        self._inner, self._default, self._implied = inner, embedder, implied
        self._chosen: dict[str, Embedder | None] = {}
        self._caught_up: set[str] = set()
        self._name_vectors: dict[tuple[str, str], Any] = {}

    def call(self, operation: Operation[Q, R], scope: Scope, request: Q) -> R:
        embedder = self._embedder(scope) if operation.embeds else None
        if embedder is None:
            return self._inner.call(operation, scope, request)
        lags = operation.embeds is Embeds.NEW_NOTES
        if operation.embeds is Embeds.FACT_QUERY:
            request = self._embedded_fact_query(scope, embedder, request)
        elif operation.embeds is Embeds.NAME:
            request = self._with_likeness(scope, embedder, request)
        elif operation.embeds is Embeds.REQUEST:
            request, texts = _embedded(request, embedder, operation.access == "write")
            if operation.access == "write" and texts:
                lags = scope.space not in self._caught_up or max(map(len, texts)) > PART_CHARACTERS
        result = self._inner.call(operation, scope, request)
        if lags:
            self._catch_up(scope, embedder)
        elif operation.embeds is Embeds.NEW_FACTS:
            # The caller's write is committed and must not seem to have failed. The next call tries again.
            with suppress(Error):
                sum(self._pages(_embed_facts, scope, embedder))
        return result

    def spaces(self) -> list[str]:
        return self._inner.spaces()

    def close(self) -> None:
        self._inner.close()

    def vector_of(self, scope: Scope, text: str) -> list[float] | None:
        embedder = self._embedder(scope)
        return embed(embedder, [text[:PART_CHARACTERS]])[0] if embedder else None

    def reembed(self, scope: Scope, embedder: object, progress: Callable[[int], object] | None) -> int:
        chosen = as_embedder(embedder)
        # An embedder that can't run fails here, while the old vectors still count.
        choice = EmbedderChoice(embedder=chosen.name, dimensions=len(embed(chosen, ["size"])[0]))
        self._inner.call(SET_EMBEDDER, scope, choice)
        self._chosen[scope.space] = chosen
        notes = 0
        for count in self._pages(_embed_notes, scope, chosen):
            notes += count
            if progress:
                progress(count)
        sum(self._pages(_embed_facts, scope, chosen))
        return notes

    def _embedder(self, scope: Scope) -> Embedder | None:
        if scope.space not in self._chosen:
            if self._default is None or not self._implied:
                return self._default
            recorded = self._inner.call(INFO, scope, Nothing()).embedder
            self._chosen[scope.space] = self._default if recorded == self._default.name else None
        return self._chosen[scope.space]

    def _pages(self, embed_page: _EmbedPage, scope: Scope, embedder: Embedder) -> Iterator[int]:
        """Embeds page after page until nothing lacks a vector, and yields the size of each."""
        while count := embed_page(self._inner, scope, embedder):
            yield count

    def _catch_up(self, scope: Scope, embedder: Embedder) -> None:
        if len(self._caught_up) >= _REMEMBERED_SPACES:
            self._caught_up.clear()
        self._caught_up.discard(scope.space)
        try:
            pages = list(islice(self._pages(_embed_notes, scope, embedder), _PAGES_ON_THE_SIDE))
        except Exception as error:  # The caller's write is committed, and must not seem to have failed.
            warnings.warn(f"some notes have no vector until the next write: {error}", stacklevel=2)
        else:
            if len(pages) < _PAGES_ON_THE_SIDE:
                self._caught_up.add(scope.space)

    def _with_likeness(self, scope: Scope, embedder: Embedder, request: Q) -> Q:
        """The request with the cosine of its name to each kind of thing. Its vectors serve the next."""
        assert isinstance(request, Search)
        if request.likeness is not None:
            return request
        kinds = self._inner.call(LIST_KINDS, scope, Nothing())
        keys, known = [(embedder.name, text) for text in (request.name, *kinds)], self._name_vectors
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            vectors = np.array(embed(embedder, [_spoken(text) for _, text in new]), np.float32)
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
            known = known | dict(zip(new, vectors, strict=True))
        self._name_vectors = {key: known[key] for key in keys}
        cosines = (np.array([known[key] for key in keys]) @ known[keys[0]]).clip(0, 1)
        return request.model_copy(update={"likeness": dict(zip(kinds, cosines[1:].tolist(), strict=True))})

    def _embedded_fact_query(self, scope: Scope, embedder: Embedder, request: Q) -> Q:
        assert isinstance(request, Soft)
        if request.embedder is not None:
            return request
        # A key that may only read searches the facts that others have embedded.
        with suppress(Forbidden):
            sum(self._pages(_embed_facts, scope, embedder))
        update: dict[str, Any] = {"embedder": embedder.name}
        if isinstance(request, SoftQuery) and request.vector is None:
            text = request.text if request.pattern is None else _wording(self._inner, scope, request.pattern)
            update["vector"] = embed(embedder, [_spoken(text or "")])[0]
        return request.model_copy(update=update)


def with_embedder(
    backend: Backend, embedder: Any, recorded: str | None = None, space: str = "NAME"
) -> EmbeddingBackend:
    """`backend`, with text embedded on its way in. `recorded` is the embedder of the `space` being opened.

    A space that records minilm is opened with it unasked, where the extra is installed.
    """
    if embedder is None:
        usable = recorded == MiniLM.name and MiniLM.is_installed()
        return EmbeddingBackend(backend, as_embedder(recorded) if usable else None, implied=True)
    chosen = as_embedder(embedder)
    if recorded not in (None, chosen.name):
        raise other_embedder(space, str(recorded), chosen.name)
    return EmbeddingBackend(backend, chosen, implied=False)


def items_of(request: Any) -> list[Any]:
    """The observations or notes of a request, or else the request itself."""
    _, body = _body(request)
    return list(body) if isinstance(body, list) else [body]


def _body(request: Any) -> tuple[str | None, Any]:
    holder = next((name for name in ("root", "observations") if hasattr(request, name)), None)
    return holder, getattr(request, holder) if holder else request


def _embedded(request: Any, embedder: Embedder, is_write: bool) -> tuple[Any, list[str]]:
    """The request with vectors, and the texts that lacked one. A note of several parts gets its own later."""
    (holder, body), items = _body(request), items_of(request)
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
    request = request.model_copy(update={holder: body}) if holder else body
    return request, list(lacking.values())


def _embed_notes(backend: Backend, scope: Scope, embedder: Embedder) -> int:
    notes = [
        NoteVectors(note_id=note.note_id, digest=note.digest, vectors=embed(embedder, note.parts))
        for note in backend.call(UNEMBEDDED_NOTES, scope, OfEmbedder(embedder=embedder.name))
    ]
    if notes:
        backend.call(ADD_NOTE_VECTORS, scope, NewVectors(embedder=embedder.name, notes=notes))
    return len(notes)


def _embed_facts(backend: Backend, scope: Scope, embedder: Embedder) -> int:
    """A fact's sentence is known only once it is stored, so facts are always embedded afterwards."""
    page = backend.call(UNEMBEDDED_FACTS, scope, OfEmbedder(embedder=embedder.name)).sentences
    if page:
        vectors = embed(embedder, list(map(_spoken, page.values())))
        facts = [
            FactVector(fact_id=id_, sentence=text, vector=vector)
            for (id_, text), vector in zip(page.items(), vectors, strict=True)
        ]
        backend.call(ADD_FACT_VECTORS, scope, FactVectors(embedder=embedder.name, facts=facts))
    return len(page)


def _spoken(text: str) -> str:
    return text.replace("_", " ")


def _wording(backend: Backend, scope: Scope, pattern: Pattern) -> str:
    words: list[object] = []
    for term in pattern.terms:
        if isinstance(term, EntityId):
            entity = backend.call(RESOLVE, scope, OfEntity(entity=term.entity_id))
            if entity is None:
                raise NotFound(f"space {scope.space!r} has no entity with id {term.entity_id}")
            words.append(entity.label)
        elif not is_variable(term):
            words.append(term.text if isinstance(term, Literal) else term)
    return sentence(*words)

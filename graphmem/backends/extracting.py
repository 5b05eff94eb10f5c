"""A backend that runs an extractor on the notes that a write has stored, while no lock is held."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any, cast

from graphmem.backends.embedding import items_of
from graphmem.core.operation import Backend, Operation, Q, R, Scope
from graphmem.episodic.buffering.schema import OBSERVE_QUEUED
from graphmem.episodic.episodes.schema import OBSERVE
from graphmem.exchange.ingest.schema import LOG_ROWS
from graphmem.extractors.factory import as_extractor
from graphmem.extractors.language_model import LanguageModelExtractor
from graphmem.extractors.protocol import Extraction, Extractor
from graphmem.semantic.extraction.schema import (
    ADD_EXTRACTIONS,
    EXTRACT,
    PAGE_NOTES,
    UNEXTRACTED,
    ExtractedPage,
    Extractions,
    FromCursor,
    NoteExtraction,
    Unextracted,
    Unread,
)
from graphmem.semantic.notes.schema import CORRECT_NOTE, REMEMBER, STORE_DOCUMENT

# A model takes seconds a note. Short pages are soon stored, and their facts are known to the next.
MODEL_PAGE = 4
# After so many failures in a row it is the extractor that is at fault, and not a note.
MAX_FAILURES = 3
MAX_CAUSE = 300
_WRITING_TEXT = (OBSERVE, OBSERVE_QUEUED, REMEMBER, LOG_ROWS)

Tell = Callable[[Scope, str], None]


class ExtractingBackend:
    """`tell` is how the caller learns that notes were stored but not read."""

    def __init__(self, inner: Backend, extractor: Extractor, tell: Tell) -> None:
        self._inner, self._extractor, self._tell = inner, extractor, tell
        self._page = MODEL_PAGE if isinstance(extractor, LanguageModelExtractor) else PAGE_NOTES

    def call(self, operation: Operation[Q, R], scope: Scope, request: Q) -> R:
        if isinstance(request, FromCursor) and operation.name == EXTRACT.name:
            wanted = Unextracted(cursor=request.cursor, limit=min(request.limit, self._page))
            return cast(R, self._extract(scope, wanted)[0])
        if (wanted_next := self._wanted(operation, scope, request)) is None:
            return self._inner.call(operation, scope, request)
        result = self._inner.call(operation, scope, request)
        try:
            cause = self._catch_up(scope, wanted_next)
        except Exception as error:  # The caller's write is committed, and must not seem to have failed.
            cause = _cause(error)
        if cause:
            self._tell(scope, f"the text is stored, but some of it awaits `extract`: {cause}")
        return result

    def spaces(self) -> list[str]:
        return self._inner.spaces()

    def close(self) -> None:
        self._inner.close()

    def _wanted(self, operation: Operation[Any, Any], scope: Scope, request: Any) -> Unextracted | None:
        """Where the notes will be that the request is about to write. None if it has no text."""
        if operation is CORRECT_NOTE:
            return Unextracted(note=request.id)
        says = operation in _WRITING_TEXT and any(item.text for item in items_of(request))
        if not (says or operation is STORE_DOCUMENT):
            return None
        return Unextracted(
            cursor=self._inner.call(UNEXTRACTED, scope, Unextracted(limit=0)).end, limit=self._page
        )

    def _catch_up(self, scope: Scope, wanted: Unextracted) -> str | None:
        """It stops where the notes ended when it began, however many others write."""
        page, end = self._extract(scope, wanted)
        cause = page.cause
        while page.cursor is not None and page.cursor < end:
            page, _ = self._extract(scope, wanted.model_copy(update={"cursor": page.cursor}))
            cause = page.cause or cause
        return cause

    def _extract(self, scope: Scope, wanted: Unextracted) -> tuple[ExtractedPage, int]:
        unread = self._inner.call(UNEXTRACTED, scope, wanted)
        page, found = ExtractedPage(cursor=unread.cursor if unread.cursor < unread.end else None), []
        at = in_a_row = 0
        while at < len(unread.notes) and in_a_row < MAX_FAILURES:
            # After a failure notes go singly, which finds the one at fault.
            notes = unread.notes[at : at + 1 if page.cause else None]
            try:
                for each in self._found(notes):
                    found.append(each)
                    at, in_a_row = at + 1, 0
            except Exception as error:  # An extractor may raise anything.
                page.cause = _cause(error)
                if len(notes) == 1:
                    at, in_a_row, page.failed = at + 1, in_a_row + 1, page.failed + 1
        if found:
            stored = self._inner.call(ADD_EXTRACTIONS, scope, Extractions(notes=found))
            page.notes, page.facts = stored.notes, stored.facts
        elif in_a_row == MAX_FAILURES:
            page.cursor = None
        if at < len(unread.notes):
            page.failed += len(unread.notes) - at
        page.cause = page.cause if page.failed else None
        return page, unread.end

    def _found(self, notes: list[Unread]) -> Iterator[NoteExtraction]:
        results = iter(self._extractor.extract(notes))
        for note in notes:
            if (result := next(results, None)) is None:
                raise ValueError("the extractor gave fewer results than it was given texts")
            found = Extraction._parse(result)
            if any(not fact.start < fact.end <= len(note.text) for fact in found.facts):
                raise ValueError("a fact's start and end must mark a part of its text")
            yield NoteExtraction(note_id=note.note_id, digest=note.digest, found=found)


def _warn(scope: Scope, text: str) -> None:
    warnings.warn(text, stacklevel=2)


def with_extractor(backend: Backend, extractor: Any, tell: Tell = _warn) -> Backend:
    return backend if extractor is None else ExtractingBackend(backend, as_extractor(extractor), tell)


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"[:MAX_CAUSE]

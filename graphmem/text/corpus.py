"""Corpus: the searchable form of a space's texts, kept up to date one text at a time."""

from array import array
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from graphmem.core.arrays import RowIds, with_room
from graphmem.index.vector_table import VectorTable
from graphmem.text.analysis import Analyzer
from graphmem.text.dates import dates_in
from graphmem.text.english import STOP_WORDS
from graphmem.text.gazetteer import Gazetteer, Name, holds, name_of
from graphmem.text.postings import Postings
from graphmem.text.tokenizer import fold_word, parts
from graphmem.text.variants import Variants

NO_ROW = 0  # Row 0 is empty and is its own neighbour, so that a walk along NEXT needs no bounds.
LONGEST_PAUSE_SECONDS = 3 * 3600  # After a longer one, a turn no longer continues the turn before it.
ENGLISH_STOP_SHARE = 0.2  # English prose has about 0.45; its neighbours share under 0.15 with it.
LONGEST_REFERENCE_DAYS = 31
LONGEST_MESSAGE = 300  # In a longer note, "yesterday" is seldom relative to when the note was stored.

_COLUMNS = {
    "seq": np.int64,
    "seconds": np.int64,
    "day": np.int32,
    "before": np.intp,
    "after": np.intp,
    "sitting": np.int32,
    "actor": np.int32,
    "length": np.float32,
    "stop_words": np.int32,
    "title_length": np.int16,
    "is_turn": np.bool_,
    "has_question": np.bool_,
    "ends_asking": np.bool_,
    "first_person": np.int16,
    "names_something": np.bool_,
    "says_when": np.bool_,
    "refers_from": np.int32,
    "refers_until": np.int32,
}


@dataclass(frozen=True, slots=True)
class Document:
    """A note or a fact, as the corpus takes it."""

    seq: int
    text: str
    seconds: int = 0
    day: date | None = None  # in the space's time zone
    actor: str | None = None
    stream: str | None = None  # only for a turn, which follows the stream's previous turn
    about: tuple[str, ...] = ()
    vectors: bytes = b""  # signed bytes: one vector, or one for each part
    vector_size: int = 0


@dataclass(frozen=True, slots=True)
class _Entry:
    row: int
    parts: int
    digest: int
    stream: str | None
    actor: str | None
    sitting: tuple[str, date | None] | None


class Corpus:
    """Each part of each text is a row. Nothing that a search reads depends on the order of rows."""

    def __init__(self) -> None:
        self.words, self.capitals, self.phrases, self.titles = Postings(), Postings(), Postings(), Postings()
        self.variants, self.vectors = Variants(), VectorTable()
        self.actors: Gazetteer[int] = Gazetteer()
        self.size = 1  # rows, the empty ones included
        self.rows = self.total_length = self.sittings = 0
        self._stop_words = 0
        self._analyzer = Analyzer()
        self._columns: dict[str, NDArray[Any]] = {name: np.zeros(16, kind) for name, kind in _COLUMNS.items()}
        self._entries: dict[int, _Entry] = {}
        self._turns: dict[str, array[int]] = {}
        self._actors = _Numbers[str]()
        self._sittings = _Numbers[tuple[str, date | None]]()
        for postings in (self.words, self.capitals, self.phrases, self.titles):
            postings.append(())

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size]

    @property
    def is_english(self) -> bool:
        return self._stop_words >= ENGLISH_STOP_SHARE * self.total_length

    @property
    def has_turns(self) -> bool:
        return bool(self._turns)

    @property
    def nbytes(self) -> int:
        """An estimate, for the budget of memory."""
        terms = len(self.words) + len(self.capitals) + len(self.phrases)
        return 600 * self.size + 20 * self.total_length + 300 * terms + self.vectors.nbytes

    def __contains__(self, seq: int) -> bool:
        return seq in self._entries

    def put(self, text: Document) -> None:
        """Add a text, or replace the one that has its seq."""
        if (known := self._entries.get(text.seq)) and known.digest == hash(text):
            return
        self.drop(text.seq)
        pieces, first = parts(text.text), self.size
        actor = fold_word(text.actor) if text.actor else None
        sitting = (text.stream, text.day) if text.stream is not None else None
        self._entries[text.seq] = _Entry(first, len(pieces), hash(text), text.stream, actor, sitting)
        title = list(
            dict.fromkeys(term for label in text.about for term in name_of(label) if term not in STOP_WORDS)
        )
        shared = {"actor": self._add_actor(actor), "sitting": self._add_sitting(sitting, first)}
        for piece in pieces:
            self._add_row(text, piece, title, shared)
        if text.vectors:
            vectors = np.frombuffer(text.vectors, np.int8).reshape(-1, text.vector_size)
            for row, vector in zip(range(first, self.size), vectors, strict=False):
                self.vectors.put(row, vector)
        if text.stream is not None:
            turns = self._turns.setdefault(text.stream, array("q"))
            turns.insert(at := bisect_left(turns, text.seq), text.seq)
            self._join(turns, at)
            self._join(turns, at + 1)

    def drop(self, seq: int) -> None:
        """Remove a text, and every word that only it held."""
        if (entry := self._entries.pop(seq, None)) is None:
            return
        for row in range(entry.row, entry.row + entry.parts):
            self._remove_row(row)
        if entry.actor and (number := self._actors.release(entry.actor)):
            for name in _actor_names(entry.actor):
                self.actors.remove(name, number)
        self.sittings -= entry.sitting is None or bool(self._sittings.release(entry.sitting))
        if entry.stream is not None:
            turns = self._turns[entry.stream]
            del turns[at := bisect_left(turns, seq)]
            self._join(turns, at)
            if not turns:
                del self._turns[entry.stream]

    def naming(self, name: Name) -> list[int]:
        """The seqs of the texts in which `name` stands."""
        rows = self.words.rows(min(name, key=self.words.frequency)).tolist()
        length, terms_of = self["length"], self.words.terms_of
        rows = [row for row in rows if holds(terms_of[row][: int(length[row])], name)]
        return sorted(set(self["seq"][rows].tolist()))

    def around(self, rows: RowIds, back: int, forward: int) -> RowIds:
        """A line for each step along NEXT, from `back` turns before `rows` to `forward` turns after."""
        steps = np.empty((back + 1 + forward, len(rows)), np.intp)
        steps[back] = rows
        before, after = self["before"], self["after"]
        for step in range(back, 0, -1):
            steps[step - 1] = before[steps[step]]
        for step in range(back, back + forward):
            steps[step + 1] = after[steps[step]]
        return steps

    def _add_row(self, text: Document, piece: str, title: list[str], shared: dict[str, int]) -> None:
        analysis = self._analyzer.analyze(piece)
        # What a note is about counts among its words, though its text may only say "she".
        self.variants.add(
            self.words.append(analysis.terms + [term for term in title if term not in analysis.terms])
        )
        self.capitals.append(analysis.capitals)
        self.phrases.append(analysis.phrases)
        self.titles.append(title)
        is_message = text.stream is not None or len(text.text) <= LONGEST_MESSAGE
        dates = dates_in(piece, text.day) if text.day and is_message else []
        near = next((d for d in dates if (d.end - d.first).days <= LONGEST_REFERENCE_DAYS), None)
        self._append(
            **shared,
            seq=text.seq,
            seconds=text.seconds,
            day=text.day.toordinal() if text.day else 0,
            length=analysis.length,
            stop_words=analysis.stop_words,
            title_length=min(len(title), 1000),
            is_turn=text.stream is not None and text.actor is not None,
            has_question=analysis.has_question,
            ends_asking=analysis.ends_asking,
            first_person=analysis.first_person,
            names_something=analysis.names_something,
            says_when=bool(dates),
            refers_from=near.first.toordinal() if near else 0,
            refers_until=near.end.toordinal() if near else 0,
        )
        self.rows += 1
        self.total_length += analysis.length
        self._stop_words += analysis.stop_words

    def _append(self, **values: int) -> None:
        if self.size == len(self._columns["seq"]):
            self._columns = {name: with_room(old, self.size + 1) for name, old in self._columns.items()}
        for name, value in values.items():
            self._columns[name][self.size] = value
        self.size += 1

    def _remove_row(self, row: int) -> None:
        self.variants.remove(self.words.remove(row))
        self._analyzer.clear()
        for postings in (self.capitals, self.phrases, self.titles):
            postings.remove(row)
        self.vectors.remove(row)
        self.rows -= 1
        self.total_length -= int(self["length"][row])
        self._stop_words -= int(self["stop_words"][row])
        for column in self._columns.values():
            column[row] = 0

    def _add_actor(self, actor: str | None) -> int:
        if not actor:
            return 0
        number, is_new = self._actors.take(actor, self.size)
        for name in _actor_names(actor) if is_new else ():
            self.actors.add(name, number)
        return number

    def _add_sitting(self, sitting: tuple[str, date | None] | None, row: int) -> int:
        """A sitting is one day of one stream. A text outside any stream is a sitting by itself."""
        number, is_new = self._sittings.take(sitting, row) if sitting else (row, True)
        self.sittings += is_new
        return number

    def _join(self, turns: "array[int]", at: int) -> None:
        """Set the link between the turn before place `at` and the turn there."""
        earlier = self._entries[turns[at - 1]].row if at > 0 else NO_ROW
        later = self._entries[turns[at]].row if at < len(turns) else NO_ROW
        seconds, before, after = self._columns["seconds"], self._columns["before"], self._columns["after"]
        close = abs(seconds[later] - seconds[earlier]) <= LONGEST_PAUSE_SECONDS
        after[earlier], before[later] = (later, earlier) if close else (NO_ROW, NO_ROW)
        after[NO_ROW] = before[NO_ROW] = NO_ROW


def _actor_names(actor: str) -> set[Name]:
    """An actor is named in full, or by the first word alone."""
    name = name_of(actor)
    return {name, name[:1]} if name and name[0].isascii() else {name} - {()}


K = TypeVar("K")


class _Numbers(Generic[K]):
    """A number for each key, for as long as anything uses the key."""

    def __init__(self) -> None:
        self._numbers: dict[K, int] = {}
        self._uses: Counter[K] = Counter()

    def take(self, key: K, unused_number: int) -> tuple[int, bool]:
        """The key's number, and whether the key is new."""
        self._uses[key] += 1
        return self._numbers.setdefault(key, unused_number), self._uses[key] == 1

    def release(self, key: K) -> int | None:
        """The key's number if that was its last use."""
        self._uses[key] -= 1
        if self._uses[key]:
            return None
        del self._uses[key]
        return self._numbers.pop(key)

"""Corpus: the searchable form of a space's texts, loaded from pages and then kept up to date."""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphmem.core.arrays import Ints, RowIds, with_room
from graphmem.core.records import NOWHERE
from graphmem.engine.index.vector_table import VectorTable
from graphmem.engine.text.analysis import Analyzer
from graphmem.engine.text.documents import Cells, Document, rows_of
from graphmem.engine.text.gazetteer import Name, holds
from graphmem.engine.text.pages import Table
from graphmem.engine.text.postings import Postings
from graphmem.engine.text.speakers import Speakers
from graphmem.engine.text.variants import Variants

NO_ROW = 0  # Row 0 is empty and is its own neighbour, so that a walk along NEXT needs no bounds.
LONGEST_PAUSE_SECONDS = 3 * 3600  # After a longer one, a turn no longer continues the turn before it.
ENGLISH_STOP_SHARE = 0.2  # English prose has about 0.45; its neighbours share under 0.15 with it.

_DAY_BITS = 22
_COLUMNS = (
    dict.fromkeys([*Cells._fields, "sitting"], np.int32)
    | dict.fromkeys(["seq", "seconds", "digest", "before", "after", "actor"], np.int64)
    | dict.fromkeys(["is_turn", "has_question", "is_standing"], np.bool_)
    | dict.fromkeys(["names_something", "tells_time", "ends_asking"], np.bool_)
    | {"length": np.float32}
)


class Corpus:
    """Each part of each text is a row. Nothing that a search reads depends on the order of rows.

    A sitting is one day of one stream. A text outside any stream is a sitting by itself.
    """

    def __init__(self) -> None:
        self._postings = [Postings() for _ in range(5)]
        self.words, self.capitals, self.phrases, self.titles, self.fields = self._postings
        self.variants, self.vectors, self.speakers = Variants(), VectorTable(), Speakers()
        self.size = 1  # rows, the empty ones included
        self.rows = self.total_length = self.sittings = 0
        self._stop_words = 0
        self._analyzer = Analyzer()
        self._columns: dict[str, NDArray[Any]] = {name: np.zeros(16, kind) for name, kind in _COLUMNS.items()}
        self._first_rows = np.zeros(0, np.int32)  # by seq
        self._turns: dict[int, array[int]] = {}  # by stream, the seqs
        # By stream and day, the sitting's number and how many texts it has
        self._sitting_numbers: dict[int, int] = {}
        self._sitting_sizes: Counter[int] = Counter()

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
        terms = sum(map(len, self._postings))
        return 400 * self.size + 20 * self.total_length + 300 * terms + self.vectors.nbytes

    def row_of(self, seq: int) -> int:
        """The first row of a text, or `NO_ROW`."""
        return int(self._first_rows[seq]) if seq < len(self._first_rows) else NO_ROW

    def load(self, table: Table) -> None:
        """Fill an empty corpus with saved rows, whose seqs ascend."""
        self.rows = len(table.columns["seq"])
        self.size = self.rows + 1
        self._columns = {name: np.zeros(self.size, kind) for name, kind in _COLUMNS.items()}
        for name, values in table.columns.items():
            self[name][1:] = values
        self.total_length, self._stop_words = (int(table.columns[n].sum()) for n in ("length", "stop_words"))
        terms = [postings.load(coded) for postings, coded in zip(self._postings, table.terms, strict=True)]
        self.variants.add(terms[0])
        self["actor"][1:] = self.speakers.load(table.actors, table.columns)
        firsts = np.flatnonzero(self["parts"])
        self._first_rows = np.zeros(self["seq"][-1] + 1, np.int32)
        self._first_rows[self["seq"][firsts]] = firsts
        self._load_sittings(firsts)
        self._load_turns(firsts[self["stream"][firsts] != NOWHERE])

    def load_vectors(self, seqs: Sequence[int], vectors: Sequence[bytes], size: int) -> None:
        """Give loaded texts their vectors, of `size` numbers each."""
        firsts, counts = self._first_rows[seqs], np.array([len(one) for one in vectors]) // size
        places = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        fits = places < np.repeat(self["parts"][firsts], counts)
        table = np.frombuffer(b"".join(vectors), np.int8).reshape(-1, size)
        self.vectors.load((np.repeat(firsts, counts) + places)[fits], table if fits.all() else table[fits])

    def put(self, text: Document, vector_size: int = 0) -> None:
        """Add a text, or replace the one that has its seq. Without a size, its vectors are left out."""
        if (known := self.row_of(text.seq)) and self["digest"][known] == text.digest:
            return
        self.drop(text.seq)
        rows, first = rows_of(text, self._analyzer), self.size
        self._first_rows = with_room(self._first_rows, text.seq + 1)
        self._first_rows[text.seq] = first
        self.size += len(rows)
        if self.size > len(self._columns["seq"]):
            self._columns = {name: with_room(old, self.size) for name, old in self._columns.items()}
        sitting = self._enter_sitting(text.stream, rows[0][0].day, first)
        for row, (cells, terms) in enumerate(rows, first):
            new = [postings.append(own) for postings, own in zip(self._postings, terms, strict=True)]
            self.variants.add(new[0])
            for name, value in zip(Cells._fields, cells, strict=True):
                self._columns[name][row] = value
            self._columns["sitting"][row] = sitting
            self._columns["actor"][row] = self.speakers.add(text.actor, cells)
            self._count(cells, 1)
        if text.vectors and vector_size:
            vectors = np.frombuffer(text.vectors, np.int8).reshape(-1, vector_size)
            for row, vector in zip(range(first, self.size), vectors, strict=False):
                self.vectors.put(row, vector)
        if text.stream != NOWHERE:
            turns = self._turns.setdefault(text.stream, array("q"))
            turns.insert(at := bisect_left(turns, text.seq), text.seq)
            self._join(turns, at)
            self._join(turns, at + 1)

    def drop(self, seq: int) -> None:
        """Remove a text, and every word that only it held."""
        if not (first := self.row_of(seq)):
            return
        cells = self._cells(first)
        for row in range(first, first + cells.parts):
            self._remove_row(row)
        self._first_rows[seq] = NO_ROW
        self._analyzer.clear()
        self._leave_sitting(cells.stream, cells.day)
        if cells.stream != NOWHERE:
            turns = self._turns[cells.stream]
            del turns[at := bisect_left(turns, seq)]
            self._join(turns, at)
            if not turns:
                del self._turns[cells.stream]

    def having(self, field: str) -> Ints:
        """The seqs of the texts that have one of their `fields`, in no particular order."""
        return self["seq"][self.fields.rows(field)]

    def naming(self, name: Name) -> list[int]:
        """The seqs of the texts in which `name` stands."""
        rows = self.words.rows(min(name, key=self.words.frequency)).tolist()
        length, terms_of = self["length"], self.words.terms_of
        rows = [row for row in rows if holds(terms_of(row)[: int(length[row])], name)]
        return sorted(set(self["seq"][rows].tolist()))

    def around(self, rows: RowIds, back: int, forward: int) -> RowIds:
        """A line for each step along NEXT, from `back` turns before `rows` to `forward` turns after."""
        steps = np.empty((back + 1 + forward, len(rows)), np.intp)
        # A turn's first part holds its links.
        steps[back] = self._first_rows[self["seq"][rows]]
        before, after = self["before"], self["after"]
        for step in range(back, 0, -1):
            steps[step - 1] = before[steps[step]]
        for step in range(back, back + forward):
            steps[step + 1] = after[steps[step]]
        steps[back] = rows
        return steps

    def _cells(self, row: int) -> Cells:
        return Cells(*(int(self._columns[name][row]) for name in Cells._fields))

    def _count(self, cells: Cells, sign: int) -> None:
        self.rows += sign
        self.total_length += sign * cells.length
        self._stop_words += sign * cells.stop_words

    def _remove_row(self, row: int) -> None:
        cells, gone = self._cells(row), [postings.remove(row) for postings in self._postings]
        self.variants.remove(gone[0])
        self.vectors.remove(row)
        self.speakers.remove(int(self["actor"][row]), cells)
        self._count(cells, -1)
        for column in self._columns.values():
            column[row] = 0

    def _enter_sitting(self, stream: int, day: int, row: int) -> int:
        """A sitting's number is the row of the first text that it was given."""
        if stream == NOWHERE:
            self.sittings += 1
            return row
        self._sitting_sizes[key := stream << _DAY_BITS | day] += 1
        self.sittings += key not in self._sitting_numbers
        return self._sitting_numbers.setdefault(key, row)

    def _leave_sitting(self, stream: int, day: int) -> None:
        if stream != NOWHERE:
            self._sitting_sizes[key := stream << _DAY_BITS | day] -= 1
            if self._sitting_sizes[key]:
                return
            del self._sitting_sizes[key], self._sitting_numbers[key]
        self.sittings -= 1

    def _load_sittings(self, firsts: RowIds) -> None:
        numbers, in_stream = firsts.copy(), self["stream"][firsts] != NOWHERE
        turns = firsts[in_stream]
        keys = self["stream"][turns].astype(np.int64) << _DAY_BITS | self["day"][turns]
        keys, places, which, sizes = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        numbers[in_stream] = turns[places][which]
        self["sitting"][1:] = np.repeat(numbers, self["parts"][firsts])
        self._sitting_numbers = dict(zip(keys.tolist(), turns[places].tolist(), strict=True))
        self._sitting_sizes.update(dict(zip(keys.tolist(), sizes.tolist(), strict=True)))
        self.sittings = len(keys) + len(firsts) - len(turns)

    def _load_turns(self, rows: RowIds) -> None:
        rows = rows[self["stream"][rows].argsort(kind="stable")]
        streams, seconds = self["stream"][rows], self["seconds"][rows]
        follows = (streams[1:] == streams[:-1]) & (np.abs(np.diff(seconds)) <= LONGEST_PAUSE_SECONDS)
        earlier, later = rows[:-1][follows], rows[1:][follows]
        self["after"][earlier], self["before"][later] = later, earlier
        distinct, starts = np.unique(streams, return_index=True)
        for stream, seqs in zip(distinct.tolist(), np.split(self["seq"][rows], starts)[1:], strict=True):
            self._turns[stream] = array("q", seqs.tobytes())

    def _join(self, turns: "array[int]", at: int) -> None:
        """Set the link between the turn before place `at` and the turn there."""
        earlier = self.row_of(turns[at - 1]) if at > 0 else NO_ROW
        later = self.row_of(turns[at]) if at < len(turns) else NO_ROW
        seconds, before, after = self._columns["seconds"], self._columns["before"], self._columns["after"]
        close = abs(seconds[later] - seconds[earlier]) <= LONGEST_PAUSE_SECONDS
        after[earlier], before[later] = (later, earlier) if close else (NO_ROW, NO_ROW)
        after[NO_ROW] = before[NO_ROW] = NO_ROW

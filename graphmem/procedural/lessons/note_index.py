"""Note index: which notes are lessons, profiles, summaries and so on, kept in RAM."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from graphmem.core.arrays import Mask
from graphmem.core.memory_types import Layer, MemoryType
from graphmem.core.records import NOWHERE, NoteRecord
from graphmem.engine.index.index import Index
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.procedural.lessons.aggregation import Aggregate
from graphmem.procedural.lessons.word_checksums import fingerprints

# The keys of a note's private data.
AGGREGATE, FINDINGS, DREAMED = "tally", "findings", "dreamed"
RUN = "run"
_SEQ_BYTES, _LESSON_BYTES = 70, 6_000


@dataclass(frozen=True, slots=True)
class LessonEntry:
    """What matching needs of a lesson. `key` is None for one that no run taught."""

    key: str | None
    warns: bool
    tags: tuple[str, ...]
    words: frozenset[int]
    problem: frozenset[int]
    # The checksums of the command that failed, the widest first.
    command: tuple[int, ...] = ()
    is_correction: bool = False


class NoteIndex:
    """The seqs of lessons, runs, and sensory, profile and summary notes, by kind."""

    kinds: ClassVar[frozenset[str]] = frozenset({"note"})
    survives_rewrites: ClassVar[bool] = True

    def __init__(self, index: Index) -> None:
        self.lessons: dict[int, LessonEntry] = {}
        self._kinds: dict[str, set[int]] = {
            kind: set() for kind in (RUN, MemoryType.SENSORY, MemoryType.PROFILE, MemoryType.SUMMARY)
        }

    def put(self, records: Sequence[NoteRecord]) -> None:
        self.drop([note.seq for note in records])
        for note in records:
            kind = RUN if FINDINGS in note.private else note.memory_type
            if note.layer == Layer.RM:
                self.lessons[note.seq] = _entry(note)
            elif kind in self._kinds:
                self._kinds[kind].add(note.seq)

    def drop(self, seqs: Sequence[int]) -> None:
        for held in self._kinds.values():
            held.difference_update(seqs)
        for seq in seqs:
            self.lessons.pop(seq, None)

    def seqs(self, *kinds: str) -> list[int]:
        return sorted(
            seq for kind in kinds for seq in (self.lessons if kind == Layer.RM else self._kinds[kind])
        )

    @property
    def nbytes(self) -> int:
        return _SEQ_BYTES * sum(map(len, self._kinds.values())) + _LESSON_BYTES * len(self.lessons)


def aggregate_of(note: NoteRecord) -> Aggregate | None:
    return Aggregate.model_validate(note.private[AGGREGATE]) if AGGREGATE in note.private else None


def open_to(snapshot: Snapshot, stream: str | None) -> Mask:
    """Returns a mask of the nodes that a stream may see: its own, and those of no stream."""
    numbers = snapshot.index.stream_numbers
    if stream is None:
        return np.ones(len(numbers), np.bool_)
    known = snapshot.stream(stream)
    return np.isin(numbers, [NOWHERE, known.number if known else NOWHERE])


def _entry(note: NoteRecord) -> LessonEntry:
    aggregate, tags = aggregate_of(note), tuple(note.tags)
    if aggregate is None:
        words = frozenset(fingerprints(" ".join([*tags, note.private.get(DREAMED) or note.text])))
        return LessonEntry(None, DREAMED not in note.private, tags, words, words)
    # The rules' own phrasing, such as "failed" and "what worked", is in every lesson and tells none apart.
    advice = (
        f"{aggregate.advice.reflection_text} {aggregate.advice.strategy_text}" if aggregate.advice else ""
    )
    words = (
        frozenset(
            fingerprints(" ".join([*tags, aggregate.first.command or "", aggregate.first.problem, advice]))
        )
        | dict(aggregate.fingerprints).keys()
    )
    key, warns = aggregate.first.key, aggregate.first.kind == "failure"
    problem = frozenset(fingerprints(aggregate.first.problem))
    return LessonEntry(
        key, warns, tags, frozenset(words), problem, aggregate.first.checksums, aggregate.first.is_correction
    )

"""Which notes are lessons, profiles, summaries and so on, without asking the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from graphmem.model.edges import Mask
from graphmem.model.layers import Layer, MemoryType
from graphmem.model.notes import NoteRecord
from graphmem.model.records import NOWHERE
from graphmem.recall.index import Index
from graphmem.reflection.tally import Tally
from graphmem.reflection.words import cues
from graphmem.space.snapshot import Snapshot

# The keys of a note's private data.
TALLY, FINDINGS, DREAMED = "tally", "findings", "dreamed"
RUN = "run"
_SEQ_BYTES, _CARD_BYTES = 70, 6_000


@dataclass(frozen=True, slots=True)
class Card:
    """What matching needs of a lesson. `key` is None for one that no run taught."""

    key: str | None
    warns: bool
    tags: tuple[str, ...]
    words: frozenset[int]
    problem: frozenset[int]


class Shelf:
    """The seqs of every note that isn't plainly episodic or semantic. A run's note is under RUN."""

    kinds: ClassVar[frozenset[str]] = frozenset({"note"})
    survives_rewrites: ClassVar[bool] = True

    def __init__(self, index: Index) -> None:
        self.cards: dict[int, Card] = {}
        self._kinds: dict[str, set[int]] = {
            kind: set() for kind in (RUN, MemoryType.SENSORY, MemoryType.PROFILE, MemoryType.SUMMARY)
        }

    def put(self, records: Sequence[NoteRecord]) -> None:
        self.drop([note.seq for note in records])
        for note in records:
            kind = RUN if FINDINGS in note.private else note.memory_type
            if note.layer == Layer.RM:
                self.cards[note.seq] = _card(note)
            elif kind in self._kinds:
                self._kinds[kind].add(note.seq)

    def drop(self, seqs: Sequence[int]) -> None:
        for held in self._kinds.values():
            held.difference_update(seqs)
        for seq in seqs:
            self.cards.pop(seq, None)

    def seqs(self, *kinds: str) -> list[int]:
        return sorted(
            seq for kind in kinds for seq in (self.cards if kind == Layer.RM else self._kinds[kind])
        )

    @property
    def nbytes(self) -> int:
        return _SEQ_BYTES * sum(map(len, self._kinds.values())) + _CARD_BYTES * len(self.cards)


def tally_of(note: NoteRecord) -> Tally | None:
    return Tally.model_validate(note.private[TALLY]) if TALLY in note.private else None


def open_to(space: Snapshot, stream: str | None) -> Mask:
    """What a stream may see: its own nodes, and those of no stream. Without a stream, everything."""
    numbers = space.index.stream_numbers
    if stream is None:
        return np.ones(len(numbers), np.bool_)
    known = space.stream(stream)
    return np.isin(numbers, [NOWHERE, known.number if known else NOWHERE])


def _card(note: NoteRecord) -> Card:
    tally, tags = tally_of(note), tuple(note.tags)
    if tally is None:
        words = frozenset(cues(" ".join([*tags, note.private.get(DREAMED) or note.text])))
        return Card(None, DREAMED not in note.private, tags, words, words)
    # The rules' own phrasing, such as "failed" and "what worked", is in every lesson and tells none apart.
    advice = f"{tally.advice.reflection_text} {tally.advice.strategy_text}" if tally.advice else ""
    words = frozenset(cues(" ".join([*tags, tally.first.problem, advice]))) | dict(tally.cues).keys()
    key, warns = tally.first.key, tally.first.kind == "failure"
    return Card(key, warns, tags, frozenset(words), frozenset(cues(tally.first.problem)))

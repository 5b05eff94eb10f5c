"""Keeps the facts that were extracted from one stream's notes out of another stream's results."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import cast

from graphmem.core.records import NOWHERE, FactRecord
from graphmem.engine.index.index import V
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.facts.triple_index import Key, Triple, TripleIndex


def seen_from(snapshot: Snapshot, stream: str | None) -> Snapshot:
    """Returns the snapshot without the guesses that only other streams' notes support."""
    return snapshot if stream is None else _StreamSnapshot(snapshot, stream)


class _StreamSnapshot(Snapshot):
    def __init__(self, whole: Snapshot, stream: str) -> None:
        vars(self).update(vars(whole))
        known = whole.stream(stream)
        self._numbers = {NOWHERE, known.number if known else NOWHERE}

    def view(self, kind: type[V]) -> V:
        view = super().view(kind)
        if isinstance(view, TripleIndex) and view.guesses:
            return cast(V, _VisibleTriples(view, _VisibleFacts(view.facts, self, self._numbers)))
        return view


class _VisibleFacts(Mapping[int, FactRecord]):
    """The facts that streams may see, by seq. A guess keeps only the quotes that they may see."""

    def __init__(self, facts: Mapping[int, FactRecord], snapshot: Snapshot, streams: set[int]) -> None:
        self._facts, self._stream_of, self._streams = facts, snapshot.index.stream_numbers, streams

    def __getitem__(self, seq: int) -> FactRecord:
        fact = self._facts[seq]
        sources = [source for source in fact.sources if self._stream_of[source.note] in self._streams]
        if len(sources) == len(fact.sources):
            return fact
        if not sources:
            raise KeyError(seq)
        fact = copy(fact)
        fact.sources = sources
        return fact

    def __iter__(self) -> Iterator[int]:
        return (seq for seq in self._facts if seq in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class _VisibleTriples(TripleIndex):
    """A read-only index that shares the whole one's postings, and filters what is looked up in them."""

    def __init__(self, whole: TripleIndex, facts: _VisibleFacts) -> None:
        vars(self).update(vars(whole), facts=facts)

    def timeline(self, subject: Key, relation: Key) -> Sequence[int]:
        return [seq for seq in super().timeline(subject, relation) if seq in self.facts]

    def candidates(self, pattern: Triple) -> Sequence[int]:
        return [seq for seq in super().candidates(pattern) if seq in self.facts]

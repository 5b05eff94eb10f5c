"""What the index derives for text recall, each on first use: notes, facts, names and features."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from graphmem.model.layers import MemoryType
from graphmem.model.notes import NoteRecord
from graphmem.model.records import EpisodeRecord, Header, Node, Thing
from graphmem.model.times import to_datetime, zone_named
from graphmem.model.values import fold
from graphmem.recall.index import Index
from graphmem.recall.text.corpus import Corpus, Text
from graphmem.recall.text.names import Name, Names, is_distinct, name_of
from graphmem.recall.text.vectors import Floats, Vectors

# The space's counter that rises when it is re-embedded, which voids every older vector at once.
EMBEDDING = "embedding"
MENTIONABLE = frozenset({"location", "entity", "concept"})

_NAME_BYTES = 900


def embedding_of(header: Header) -> int:
    return header.counters.get(EMBEDDING, 0)


def names_of(thing: Thing) -> set[Name]:
    return {name_of(label) for label in (thing.label, *thing.aliases) if is_distinct(label)}


class NoteTexts:
    kinds: ClassVar[frozenset[str]] = MENTIONABLE | {"note"}
    survives_rewrites: ClassVar[bool] = True

    def __init__(self, index: Index) -> None:
        self.corpus = Corpus()
        self.unembedded: dict[int, None] = {}
        self.sensory: set[int] = set()
        self._index = index
        self._built_for = self._premises()
        self._zone = zone_named(index.header.timezone)
        # The labels under which the things that notes are about were indexed.
        self._titles: dict[int, str] = {}
        self._renamed = False

    @property
    def is_stale(self) -> bool:
        """Whether something has changed that old rows were derived from."""
        return self._renamed or self._built_for != self._premises()

    def put(self, records: Sequence[Any]) -> None:
        for record in records:
            if isinstance(record, NoteRecord):
                self._put_note(record)
            elif self._titles.get(record.seq, record.label) != record.label:
                self._renamed = True

    def drop(self, seqs: Sequence[int]) -> None:
        for seq in seqs:
            self.corpus.drop(seq)
            self.unembedded.pop(seq, None)
            self._titles.pop(seq, None)
            self.sensory.discard(seq)

    @property
    def nbytes(self) -> int:
        return self.corpus.nbytes

    def _premises(self) -> tuple[str, int]:
        return self._index.header.timezone or "UTC", embedding_of(self._index.header)

    def _put_note(self, note: NoteRecord) -> None:
        header, things, actor = self._index.header, self._index.things, fold(note.actor or "")
        about = {seq: things[seq].label for seq in note.about if seq in things}
        about = {seq: label for seq, label in about.items() if fold(label) != actor}
        for seq, label in about.items():
            self._titles.setdefault(seq, label)
        (self.sensory.add if note.memory_type == MemoryType.SENSORY else self.sensory.discard)(note.seq)
        vectors = (note.vector or b"") if note.embedding == embedding_of(header) else b""
        if vectors:
            self.unembedded.pop(note.seq, None)
        else:
            self.unembedded[note.seq] = None
        self.corpus.put(
            Text(
                seq=note.seq,
                text=note.text,
                seconds=note.time // 1_000_000,
                day=to_datetime(note.time, self._zone).date(),
                actor=note.actor,
                stream=note.stream,
                about=tuple(about.values()),
                vectors=vectors,
                vector_size=(header.dimensions or 0) if vectors else 0,
            )
        )


class FactTexts:
    kinds: ClassVar[frozenset[str]] = frozenset({"fact"})
    survives_rewrites: ClassVar[bool] = True

    def __init__(self, index: Index) -> None:
        self.corpus = Corpus()

    def put(self, records: Sequence[Node]) -> None:
        for fact in records:
            self.corpus.put(Text(fact.seq, fact.label))

    def drop(self, seqs: Sequence[int]) -> None:
        for seq in seqs:
            self.corpus.drop(seq)

    @property
    def nbytes(self) -> int:
        return self.corpus.nbytes


class ThingNames:
    """The labels and aliases of things, as terms."""

    kinds: ClassVar[frozenset[str]] = MENTIONABLE | {"event"}
    survives_rewrites: ClassVar[bool] = True

    def __init__(self, index: Index) -> None:
        self.whole: Names[int] = Names()
        self.by_term: dict[str, set[int]] = {}
        self.of: dict[int, set[Name]] = {}
        self._labels: dict[int, tuple[str, ...]] = {}

    def put(self, records: Sequence[Thing]) -> None:
        for thing in records:
            if self._labels.get(thing.seq) != (labels := (thing.label, *thing.aliases)):
                self.drop([thing.seq])
                self._labels[thing.seq], self.of[thing.seq] = labels, names_of(thing)
                for name in self.of[thing.seq]:
                    self.whole.add(name, thing.seq)
                    for term in name:
                        self.by_term.setdefault(term, set()).add(thing.seq)

    def drop(self, seqs: Sequence[int]) -> None:
        for seq in seqs:
            self._labels.pop(seq, None)
            names = self.of.pop(seq, set())
            for name in names:
                self.whole.remove(name, seq)
            for term in {term for name in names for term in name}:
                self.by_term[term].remove(seq)
                if not self.by_term[term]:
                    del self.by_term[term]

    @property
    def nbytes(self) -> int:
        return _NAME_BYTES * len(self.of)


class Features:
    """The vectors of observations without text, such as a camera's, by the episode that holds them."""

    kinds: ClassVar[frozenset[str]] = frozenset({"episode"})
    survives_rewrites: ClassVar[bool] = False

    def __init__(self, index: Index) -> None:
        # By size, as a space that was re-embedded keeps the features that it had.
        self._tables: dict[int, tuple[Vectors, list[int]]] = {}
        self._seen: set[int] = set()

    def put(self, records: Sequence[EpisodeRecord]) -> None:
        for episode in records:
            vectors = [] if episode.seq in self._seen else [step.vector for step in episode.steps]
            for vector in filter(None, vectors):
                table, episodes = self._tables.setdefault(len(vector), (Vectors(), []))
                table.put(len(episodes), np.frombuffer(vector, np.int8))
                episodes.append(episode.seq)
                self._seen.add(episode.seq)

    def drop(self, seqs: Sequence[int]) -> None:
        """Forgetting rewrites history, after which this view is built anew."""

    @property
    def nbytes(self) -> int:
        return sum(table.nbytes + 100 * len(episodes) for table, episodes in self._tables.values())

    def cosines(self, vector: Floats, nodes: int) -> Floats | None:
        """By seq, the best cosine among each episode's observations. None if no feature has that size."""
        table, episodes = self._tables.get(len(vector), (None, []))
        if table is None or not table.count:
            return None
        best = np.zeros(nodes)
        np.maximum.at(best, episodes, table.cosines(vector, len(episodes)))
        return best

"""Text index of notes, and of the names of the things that they can mention. Each is built on first use."""

from collections.abc import Sequence
from typing import Any, ClassVar

from graphmem.core.memory_types import MemoryType
from graphmem.core.records import NoteRecord, Thing
from graphmem.core.times import to_datetime, zone_named
from graphmem.core.values import fold_name
from graphmem.index.index import Index
from graphmem.notes.vectors import embedding_of
from graphmem.space.snapshot import Snapshot
from graphmem.text.corpus import Corpus, Document
from graphmem.text.gazetteer import Gazetteer, Name, is_distinct, name_of

MENTIONABLE = frozenset({"location", "entity", "concept"})

_NAME_BYTES = 900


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
        header, things, actor = self._index.header, self._index.things, fold_name(note.actor or "")
        about = {seq: things[seq].label for seq in note.about if seq in things}
        about = {seq: label for seq, label in about.items() if fold_name(label) != actor}
        for seq, label in about.items():
            self._titles.setdefault(seq, label)
        (self.sensory.add if note.memory_type == MemoryType.SENSORY else self.sensory.discard)(note.seq)
        vectors = (note.vector or b"") if note.embedding == embedding_of(header) else b""
        if vectors:
            self.unembedded.pop(note.seq, None)
        else:
            self.unembedded[note.seq] = None
        self.corpus.put(
            Document(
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


def note_texts(snapshot: Snapshot) -> NoteTexts:
    """The view of the notes, built anew if it is stale."""
    if (built := snapshot.index.built(NoteTexts)) and built.is_stale:
        del snapshot.index.views[NoteTexts]
    return snapshot.view(NoteTexts)


class ThingNames:
    """The labels and aliases of things, as terms."""

    kinds: ClassVar[frozenset[str]] = MENTIONABLE | {"event"}
    survives_rewrites: ClassVar[bool] = True

    def __init__(self, index: Index) -> None:
        self.whole: Gazetteer[int] = Gazetteer()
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


def names_of(thing: Thing) -> set[Name]:
    return {name_of(label) for label in (thing.label, *thing.aliases) if is_distinct(label)}

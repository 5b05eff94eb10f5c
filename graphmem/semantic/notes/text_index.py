"""Text index of notes, and of the names of the things that they can mention. Each is built on first use."""

from bisect import bisect_left, insort
from collections.abc import Sequence
from typing import Any, ClassVar

from graphmem.core.kinds import EdgeType
from graphmem.core.records import NoteRecord, Thing
from graphmem.core.times import zone_named
from graphmem.engine.index.index import Index
from graphmem.engine.text.corpus import Corpus
from graphmem.engine.text.gazetteer import Gazetteer, Name, is_distinct, name_of
from graphmem.engine.text.pages import decode_rows, decode_vectors
from graphmem.engine.transactions.segments import read_pages, segments_of
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.notes.filter_terms import of_key
from graphmem.semantic.notes.text_pages import ROWS_PAGE, SAVED_TEXT, VECTORS_PAGE, document_of
from graphmem.semantic.notes.vectors import embedding_of

MENTIONABLE = frozenset({"location", "entity", "concept"})

_NAME_BYTES = 900


class NoteTexts:
    """The older notes are loaded from saved pages (`text_pages`), and the others are analysed."""

    kinds: ClassVar[frozenset[str]] = MENTIONABLE | {"note"}
    survives_rewrites: ClassVar[bool] = True
    saved_as: ClassVar[str] = SAVED_TEXT.name

    def __init__(self, index: Index) -> None:
        self.corpus = Corpus()
        self.unembedded: dict[int, None] = {}
        self._index = index
        self._built_for = self._premises()
        self._zone = zone_named(index.header.timezone)
        # The labels under which the things that notes are about were indexed.
        self._labels: dict[int, str] = {}
        self._renamed = False
        # The notes that no segment holds wait here until the segments are loaded.
        self._tail: list[NoteRecord] | None = []
        # The terms of all keys, sorted once keys are listed.
        self._keys: list[str] | None = None

    @property
    def is_stale(self) -> bool:
        """Whether loading failed, or something has changed that old rows were derived from."""
        return self._tail is not None or self._renamed or self._built_for != self._premises()

    def load(self, snapshot: Snapshot) -> None:
        segments, header = segments_of(self._index, self.saved_as), self._index.header
        if segments:
            self.corpus.load(decode_rows(read_pages(snapshot, segments, ROWS_PAGE)))
            current = embedding_of(header)
            vectors = {
                seq: own
                for page in read_pages(snapshot, segments, VECTORS_PAGE)
                for seq, embedding, own in decode_vectors(page)
                if embedding == current
            }
            if vectors and header.dimensions:
                self.corpus.load_vectors(list(vectors), list(vectors.values()), header.dimensions)
            self.unembedded = {seq: None for seq in self.corpus["seq"][1:].tolist() if seq not in vectors}
        for note in self._tail or ():
            self._put_note(note)
        self._tail = None

    def put(self, records: Sequence[Any]) -> None:
        for record in records:
            if not isinstance(record, NoteRecord):
                self._put_thing(record)
            elif self._tail is None:
                self._put_note(record)
            else:
                self._tail.append(record)

    def drop(self, seqs: Sequence[int]) -> None:
        for seq in seqs:
            terms = self.corpus.fields.terms_of(self.corpus.row_of(seq)) if self._keys else ()
            self.corpus.drop(seq)
            for term in terms:
                if self._keys and term.startswith(of_key("")) and not self.corpus.fields.frequency(term):
                    del self._keys[bisect_left(self._keys, term)]
            self.unembedded.pop(seq, None)
            self._labels.pop(seq, None)

    def key_terms(self, start: str) -> list[str]:
        """The terms of the keys that notes have or had, of those that begin with `start`."""
        if self._keys is None:
            self._keys = sorted(term for term in self.corpus.fields if term.startswith(of_key("")))
        first = bisect_left(self._keys, start)
        return self._keys[first : bisect_left(self._keys, True, first, key=lambda t: not t.startswith(start))]

    @property
    def nbytes(self) -> int:
        return self.corpus.nbytes

    def _premises(self) -> tuple[str, int]:
        return self._index.header.timezone or "UTC", embedding_of(self._index.header)

    def _put_thing(self, thing: Thing) -> None:
        if self._labels.get(thing.seq, thing.label) != thing.label:
            mentions, _ = self._index.edges.neighbours(thing.seq, EdgeType.MENTIONS, True)
            self._renamed |= bool(len(mentions))
        self._labels[thing.seq] = thing.label

    def _put_note(self, note: NoteRecord) -> None:
        header = self._index.header
        is_embedded = note.vector and note.embedding == embedding_of(header)
        if is_embedded:
            self.unembedded.pop(note.seq, None)
        else:
            self.unembedded[note.seq] = None
        size = (header.dimensions or 0) if is_embedded else 0
        if self._keys is not None and note.key and not self.corpus.fields.frequency(of_key(note.key)):
            insort(self._keys, of_key(note.key))
        self.corpus.put(document_of(note, self._label, self._zone), size)

    def _label(self, seq: int) -> str | None:
        thing = self._index.things.get(seq)
        return thing.label if thing else None


def note_texts(snapshot: Snapshot) -> NoteTexts:
    """The view of the notes, loaded anew if it is stale."""
    texts = snapshot.index.built(NoteTexts)
    if texts is None or texts.is_stale:
        snapshot.index.views.pop(NoteTexts, None)
        texts = snapshot.view(NoteTexts)
        texts.load(snapshot.committed())
    return texts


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

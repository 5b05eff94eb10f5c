"""Triple index: a space's facts in RAM, by each term and by the pairs that include the relation."""

from bisect import insort
from collections.abc import Hashable, Sequence
from typing import ClassVar

from graphmem.core.records import NOWHERE, FactClaim, FactRecord
from graphmem.core.values import fold, fold_name
from graphmem.engine.index.index import Index
from graphmem.semantic.facts.schema import Scalar

# A term's key is an entity's seq, a folded relation, or a literal in a tuple.
Key = Hashable
Triple = tuple[Key, Key, Key]
# An object as guesses compare them: an entity's seq, or a folded text.
Value = int | str

# A measured average, for the memory budget.
_FACT_BYTES = 1_000


def literal_key(value: Scalar | None) -> Key:
    """5 and 5.0 are one literal, but 1 and True are two."""
    return value, isinstance(value, bool)


def triple_of(fact: FactRecord) -> Triple:
    return (
        fact.subject,
        fold(fact.relation),
        literal_key(fact.value) if fact.object == NOWHERE else fact.object,
    )


def value_of(said: FactClaim | FactRecord) -> Value:
    if said.object != NOWHERE:
        return said.object
    return "" if said.value is None else fold_name(str(said.value))


def rank_of(fact: FactRecord) -> tuple[int, int]:
    """Its place in a timeline."""
    return fact.since, fact.statements[0].order


def _postings_of(triple: Triple) -> list[Triple]:
    """None stands for any term. The first is the one that is kept in order of time."""
    subject, relation, target = triple
    return [
        (subject, relation, None),
        (None, relation, target),
        (subject, None, None),
        (None, None, target),
        (None, relation, None),
        *([(None, relation, fold_name(str(target[0])))] if isinstance(target, tuple) else []),
    ]


class TripleIndex:
    kinds: ClassVar[frozenset[str]] = frozenset({"fact"})
    survives_rewrites: ClassVar[bool] = True

    def __init__(self, index: Index) -> None:
        self.facts: dict[int, FactRecord] = {}
        self.triples: dict[int, Triple] = {}
        # Those that an extractor found.
        self.guesses: set[int] = set()
        self._postings: dict[Triple, list[int]] = {}
        self._vector_bytes = 0

    def put(self, records: Sequence[FactRecord]) -> None:
        self.drop([fact.seq for fact in records if self._moved(fact)])
        for fact in records:
            known = self.facts.get(fact.seq)
            self.facts[fact.seq] = fact
            self._vector_bytes = len(fact.vector or b"") or self._vector_bytes
            if fact.sources:
                self.guesses.add(fact.seq)
            if known is None:
                triple = self.triples[fact.seq] = triple_of(fact)
                timeline, *others = (self._postings.setdefault(key, []) for key in _postings_of(triple))
                insort(timeline, fact.seq, key=lambda seq: rank_of(self.facts[seq]))
                for seqs in others:
                    seqs.append(fact.seq)

    def drop(self, seqs: Sequence[int]) -> None:
        gone = {seq for seq in seqs if self.facts.pop(seq, None)}
        self.guesses -= gone
        for key in {key for seq in gone for key in _postings_of(self.triples.pop(seq))}:
            if rest := [seq for seq in self._postings.pop(key) if seq not in gone]:
                self._postings[key] = rest

    @property
    def nbytes(self) -> int:
        return (_FACT_BYTES + self._vector_bytes) * len(self.facts)

    def timeline(self, subject: Key, relation: Key) -> Sequence[int]:
        return self._postings.get((subject, relation, None), ())

    def candidates(self, pattern: Triple) -> Sequence[int]:
        """The shortest list that holds every match of `pattern`, in which None is any term."""
        subject, relation, target = pattern
        if subject is None and target is None:
            return list(self.facts) if relation is None else self._postings.get(pattern, ())
        if subject is None or target is None:
            return self._postings.get(pattern, ())
        by_subject = self._postings.get((subject, relation, None), ())
        return min(by_subject, self._postings.get((None, relation, target), ()), key=len)

    def with_value(self, subject: Key, relation: Key, value: Value) -> list[int]:
        """Returns a subject's facts of one relation and value."""
        seqs = self.candidates((subject, relation, value))
        return [
            seq for seq in seqs if self.facts[seq].subject == subject and value_of(self.facts[seq]) == value
        ]

    def size(self, pattern: Triple) -> int:
        return len(self.facts if pattern == (None, None, None) else self.candidates(pattern))

    def _moved(self, fact: FactRecord) -> bool:
        known = self.facts.get(fact.seq)
        return known is not None and (triple_of(known), rank_of(known)) != (triple_of(fact), rank_of(fact))

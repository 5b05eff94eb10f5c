"""Text index of facts: each fact's sentence, in a corpus that recall searches."""

from collections.abc import Sequence
from typing import ClassVar

from graphmem.core.records import Node
from graphmem.engine.index.index import Index
from graphmem.engine.text.corpus import Corpus
from graphmem.engine.text.documents import Document


class FactTexts:
    kinds: ClassVar[frozenset[str]] = frozenset({"fact"})
    survives_rewrites: ClassVar[bool] = True

    def __init__(self, index: Index) -> None:
        self.corpus = Corpus()

    def put(self, records: Sequence[Node]) -> None:
        for fact in records:
            self.corpus.put(Document(fact.seq, fact.label))

    def drop(self, seqs: Sequence[int]) -> None:
        for seq in seqs:
            self.corpus.drop(seq)

    @property
    def nbytes(self) -> int:
        return self.corpus.nbytes

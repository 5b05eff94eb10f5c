"""Vector index: finds episodes by the cosine of their observations' feature vectors."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from graphmem.core.arrays import Floats
from graphmem.core.records import EpisodeRecord
from graphmem.engine.index.index import Index
from graphmem.engine.index.vector_table import VectorTable


class ObservationVectors:
    """The vectors of observations without text, such as a camera's, by the episode that holds them."""

    kinds: ClassVar[frozenset[str]] = frozenset({"episode"})
    survives_rewrites: ClassVar[bool] = False

    def __init__(self, index: Index) -> None:
        # By size, as a space that was re-embedded keeps the features that it had.
        self._tables: dict[int, tuple[VectorTable, list[int]]] = {}
        self._seen: set[int] = set()

    def put(self, records: Sequence[EpisodeRecord]) -> None:
        for episode in records:
            vectors = [] if episode.seq in self._seen else [step.vector for step in episode.steps]
            for vector in filter(None, vectors):
                table, episodes = self._tables.setdefault(len(vector), (VectorTable(), []))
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

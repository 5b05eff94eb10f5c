"""The measures on text: the share of a question's evidence among the top notes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.quality import rivals
from benchmarks.quality.data import Collection, scratch_memory
from graphmem.embedders.minilm import MiniLM
from graphmem.embedders.protocol import Embedder


class RememberingMiniLM(MiniLM):
    """Embeds each text once, however many retrievers ask for it."""

    def __init__(self) -> None:
        self._vectors: dict[str, np.ndarray] = {}

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        new = [text for text in dict.fromkeys(texts) if text not in self._vectors]
        self._vectors.update(zip(new, super().embed(new), strict=True))
        return np.array([self._vectors[text] for text in texts])


def evidence_shares(collection: Collection, answers: Iterable[list[str]]) -> list[float]:
    asked = zip(collection.questions, answers, strict=True)
    return [len(set(found) & set(q["evidence"])) / len(q["evidence"]) for q, found in asked]


def _score(collections: list[Collection], scores: Iterable[np.ndarray]) -> float:
    shares = []
    for collection, lines in zip(collections, scores, strict=True):
        tops = np.argsort(-lines, axis=1, kind="stable")[:, : collection.k]
        shares += evidence_shares(collection, ([collection.texts[i]["id"] for i in top] for top in tops))
    return fmean(shares)


def bm25(collections: list[Collection]) -> float:
    return _score(collections, map(rivals.plain_bm25, collections))


def no_graph(collections: list[Collection], embedder: Embedder | None) -> float:
    signals = [rivals.signals(collection, embedder) for collection in collections]
    return max(_score(collections, map(mix, signals)) for mix in rivals.mixtures())


def recalled(collections: list[Collection], store: str, embedder: Embedder | None, **options: Any) -> float:
    """graphmem's score. `options` go to `recall`."""
    shares = []
    for collection in collections:
        with scratch_memory(store, embedder=embedder) as mem:
            (mem.observe_many if collection.is_dialogue else mem.remember_many)(collection.texts)
            found = (
                mem.recall(q["question"], collection.k, now=q.get("now"), **options)
                for q in collection.questions
            )
            shares += evidence_shares(collection, ([note.id for note in one.notes] for one in found))
    return fmean(shares)


def in_context(collections: list[Collection], store: str, unrelated: list[str]) -> dict[str, float]:
    """What `context` holds within 2,000 tokens, and how often it is silent on unrelated questions."""
    figures: dict[str, list[float]] = defaultdict(list)
    for collection in collections:
        with scratch_memory(store) as mem:
            mem.observe_many(collection.texts)
            found = [
                [str(part.id) for part in mem.context(q["question"], budget=2000, now=q.get("now")).relevant]
                for q in collection.questions
            ]
            figures["evidence"] += evidence_shares(collection, found)
            figures["the newer of two values"] += [
                not set(q["fresh"]).isdisjoint(ids)
                for q, ids in zip(collection.questions, found, strict=True)
                if q.get("fresh")
            ]
            figures["silence"] += [not mem.context(question, budget=2000).relevant for question in unrelated]
    return {name: fmean(values) for name, values in figures.items() if values}

"""The measures on text: the share of a question's evidence among the top notes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any
from unittest.mock import patch

import numpy as np

import graphmem
from benchmarks.quality import rivals
from benchmarks.quality.data import Collection, scratch_memory
from graphmem.embedding import Embedder
from graphmem.embedding.minilm import MiniLM
from graphmem.recall.text.weights import DEFAULT_WEIGHTS
from graphmem.space import worded

# Each ingredient, and the weights that switch it off.
INGREDIENTS: dict[str, dict[str, float]] = {
    "words of neighbouring turns": dict.fromkeys(
        ["to_answer", "to_next", "to_second_next", "to_previous"], 0
    ),
    "topic of the turns around": {"topic_decay": 0},
    "meaning of the turns around": dict.fromkeys(
        ["meaning_of_question", "meaning_of_second_previous", "meaning_of_topic"], 0
    ),
    "actors": {"actor": 0, "other_actor": 0},
    "dates in the question": {"date": 0},
    "dates in notes": {"refers_to_date": 0, "says_when": 0, "says_when_asked": 0},
    "kind of turn": dict.fromkeys(["opens", "answers", "asks", "first_person", "names_something"], 0),
    "other endings": {"kin": 0},
    "adjacent words": {"pairs": 0},
    "`about` named in the question": {"title": 0, "hop_title": 0},
    "links to `about`": {"names_title": 0},
    "links by shared names": {"shared_phrase": 0, "shared_name": 0},
    "words missing from a link's source": {"missing_words": 0},
    "second link": {"third_hop": 0},
}


class RememberingMiniLM(MiniLM):
    """Embeds each text once, however many retrievers ask for it."""

    def __init__(self) -> None:
        self._vectors: dict[str, np.ndarray] = {}

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        new = [text for text in dict.fromkeys(texts) if text not in self._vectors]
        self._vectors.update(zip(new, super().embed(new), strict=True))
        return np.array([self._vectors[text] for text in texts])


def _shares(collection: Collection, answers: Iterable[list[str]]) -> list[float]:
    asked = zip(collection.questions, answers, strict=True)
    return [len(set(found) & set(q["evidence"])) / len(q["evidence"]) for q, found in asked]


def _score(collections: list[Collection], scores: Iterable[np.ndarray]) -> float:
    shares = []
    for collection, lines in zip(collections, scores, strict=True):
        tops = np.argsort(-lines, axis=1, kind="stable")[:, : collection.k]
        shares += _shares(collection, ([collection.texts[i]["id"] for i in top] for top in tops))
    return fmean(shares)


def bm25(collections: list[Collection]) -> float:
    return _score(collections, map(rivals.plain_bm25, collections))


def no_graph(collections: list[Collection], embedder: Embedder | None) -> float:
    signals = [rivals.signals(collection, embedder) for collection in collections]
    return max(_score(collections, map(mix, signals)) for mix in rivals.mixtures())


def ours(
    collections: list[Collection], store: str, embedder: Embedder | None, ablate: bool
) -> dict[str, float]:
    """graphmem as it is, with spreading off, and if `ablate` is set without each ingredient in turn."""
    shares = defaultdict(list)
    for collection in collections:
        with scratch_memory(store, embedder=embedder) as mem:
            (mem.observe_many if collection.is_dialogue else mem.remember_many)(collection.texts)
            shares["graphmem, spreading off"] += _ask(mem, collection, hops=0)
            shares["graphmem"] += _ask(mem, collection)
            for name, off in INGREDIENTS.items() if ablate else ():
                with patch.object(worded, "DEFAULT_WEIGHTS", replace(DEFAULT_WEIGHTS, **off)):
                    shares[f"without {name}"] += _ask(mem, collection)
    return {name: fmean(values) for name, values in shares.items()}


def _ask(mem: graphmem.Memory, collection: Collection, **options: Any) -> list[float]:
    found = (mem.recall(asked["question"], k=collection.k, **options) for asked in collection.questions)
    return _shares(collection, ([note.id for note in one.notes] for one in found))

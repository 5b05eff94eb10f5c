"""Retrievers with no graph: textbook BM25, and a flat one tuned on the data that it is scored on."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import product

import numpy as np

from benchmarks.quality.data import Collection, moment
from graphmem.embedders.protocol import Embedder
from graphmem.engine.text.dates import dates_in
from graphmem.engine.text.english import STOP_WORDS
from graphmem.engine.text.tokenizer import term, words

DAYS_AFTER = 7
LENGTH_PENALTIES = (0.3, 0.75)


class BM25:
    def __init__(self, documents: list[list[str]], k1: float, b: float) -> None:
        lengths = np.array([len(document) for document in documents])
        self._damping, self._k1 = k1 * (1 - b + b * lengths / lengths.mean()), k1
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)
        for place, document in enumerate(documents):
            for word, count in Counter(document).items():
                self._counts[word][place] = count

    def scores(self, query: list[str]) -> np.ndarray:
        total = np.zeros(len(self._damping))
        for held in filter(None, map(self._counts.get, query)):
            places, counts = np.array(list(held)), np.array(list(held.values()))
            idf = np.log(1 + (len(total) - len(held) + 0.5) / (len(held) + 0.5))
            total[places] += idf * counts * (self._k1 + 1) / (counts + self._damping[places])
        return total


def _terms(text: str) -> list[str]:
    return [term(word) for word in words(text) if word.lower() not in STOP_WORDS]


def plain_bm25(collection: Collection) -> np.ndarray:
    """A line of scores for each question, with stemming and stop words, and a turn's speaker in its text."""
    index = BM25(
        [_terms(f"{row.get('actor', '')} {row['text']}") for row in collection.texts], k1=1.2, b=0.75
    )
    return np.array([index.scores(_terms(asked["question"])) for asked in collection.questions])


@dataclass(frozen=True)
class Signals:
    """What the flat retriever mixes. Each has a line for a question and a column for a text."""

    own: list[np.ndarray]  # one for each of LENGTH_PENALTIES
    window: np.ndarray
    meaning: np.ndarray
    by_actor: np.ndarray
    on_date: np.ndarray


def signals(collection: Collection, embedder: Embedder | None) -> Signals:
    texts, questions = collection.texts, [asked["question"] for asked in collection.questions]
    actors = [row.get("actor", "") for row in texts]
    names = {term(actor) for actor in actors}
    queries = [[word for word in _terms(question) if word not in names] for question in questions]
    own = [_terms(row["text"]) for row in texts]
    # A turn's window is itself and its two neighbours; a passage's is its title.
    wide = [
        [word for turn in own[max(0, i - 1) : i + 2] for word in turn]
        if collection.is_dialogue
        else _terms(" ".join(row["about"]))
        for i, row in enumerate(texts)
    ]

    def lexical(documents: list[list[str]], b: float) -> np.ndarray:
        return _relative(np.array(list(map(BM25(documents, k1=1.2, b=b).scores, queries))))

    meaning = np.zeros((len(questions), len(texts)))
    if embedder:
        cosines = _units(embedder, questions) @ _units(embedder, [row["text"] for row in texts]).T
        meaning = _relative(cosines - cosines.mean(axis=1, keepdims=True))
    spoken = [set(re.findall(r"\w+", question)) for question in questions]
    by_actor = np.array([[actor in said for actor in actors] for said in spoken])
    days = np.array([moment(row["time"]).toordinal() if "time" in row else 0 for row in texts])
    on_date = np.array([_on_date(question, days) for question in questions])
    return Signals(
        [lexical(own, b) for b in LENGTH_PENALTIES], lexical(wide, 0.4), meaning, by_actor, on_date
    )


def _relative(scores: np.ndarray) -> np.ndarray:
    return scores / np.maximum(scores.max(axis=1, keepdims=True), 1e-9)


def _units(embedder: Embedder, texts: list[str]) -> np.ndarray:
    vectors = np.asarray(embedder.embed(texts))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _on_date(question: str, days: np.ndarray) -> np.ndarray:
    found = np.zeros(len(days), bool)
    for dated in dates_in(question, date.fromordinal(max(days.max(), date(2000, 1, 1).toordinal()))):
        found |= (days >= dated.first.toordinal()) & (days < dated.end.toordinal() + DAYS_AFTER)
    return found


def mixtures() -> Iterator[Callable[[Signals], np.ndarray]]:
    """Every setting of the flat retriever that is tried."""
    for setting in product(range(len(LENGTH_PENALTIES)), (0, 0.3, 1, 3), (0.5, 1, 2), (0.1, 0.3), (0.3, 1)):
        yield partial(_mix, *setting)


def _mix(penalty: int, window: float, meaning: float, actor: float, dated: float, s: Signals) -> np.ndarray:
    text = s.own[penalty] + window * s.window + meaning * s.meaning
    return text / (1 + window + meaning * s.meaning.any()) + actor * s.by_actor + dated * s.on_date

"""What each ingredient of the note ranker adds. It runs the ranker alone, with no store."""

from dataclasses import replace
from datetime import UTC, datetime
from statistics import fmean

import numpy as np

from benchmarks.quality.data import Collection, moment
from benchmarks.quality.texts import evidence_shares
from graphmem.core.records import NOWHERE
from graphmem.embedders.protocol import Embedder
from graphmem.engine.index.vector_table import quantise
from graphmem.engine.text.corpus import Corpus
from graphmem.engine.text.documents import Document
from graphmem.engine.text.tokenizer import parts
from graphmem.retrieval.recall.ranker.query import parse_query
from graphmem.retrieval.recall.ranker.rank import rank
from graphmem.retrieval.recall.ranker.weights import DEFAULT_WEIGHTS

# Each ingredient, and the weights that switch it off.
INGREDIENTS: dict[str, dict[str, float]] = {
    "words of neighbouring turns": {"to_answer": 0, "to_neighbour": 0},
    "topic of the turns around": {"topic_decay": 0},
    "actors": {"actor": 0},
    "who asks": {"responder": 0},
    "length of turns": {"short_turn": 1e9},
    "standing preferences": {"standing": 0},
    "dates in the question": {"date": 0},
    "early turns": {"opens": 0},
    "form of a peer's turn": dict.fromkeys(
        [
            "tells_time",
            "tells_time_asked",
            "names_something",
            "first_person",
            "follows_question",
            "ends_asking",
        ],
        0,
    ),
    "other endings": {"variants": 0},
    "adjacent words": {"pairs": 0},
    "`about`": {"title": 0, "hop_title": 0},
    "links by shared names": {"shared_phrase": 0, "shared_name": 0},
    "words missing from a link's source": {"missing_words": 0},
}


def ablate(collections: list[Collection], embedder: Embedder | None) -> dict[str, float]:
    """The change in score when each ingredient is left out."""
    variants = {name: replace(DEFAULT_WEIGHTS, **off) for name, off in ({"": {}} | INGREDIENTS).items()}
    shares: dict[str, list[float]] = {name: [] for name in variants}
    now = datetime.now(UTC)
    for collection in collections:
        corpus, asked = _corpus(collection, embedder, now), [row["question"] for row in collection.questions]
        vectors = np.array(embedder.embed(asked), np.float64) if embedder else [None] * len(asked)
        cues = [(parse_query(text, corpus, now), vector) for text, vector in zip(asked, vectors, strict=True)]
        for name, weights in variants.items():
            found = (rank(corpus, cue, collection.k, vector=vector, weights=weights) for cue, vector in cues)
            shares[name] += evidence_shares(
                collection, ([collection.texts[h.seq]["id"] for h in hits] for hits in found)
            )
    return {name: fmean(shares[name]) - fmean(shares[""]) for name in INGREDIENTS}


def _corpus(collection: Collection, embedder: Embedder | None, now: datetime) -> Corpus:
    corpus = Corpus()
    for seq, row in enumerate(collection.texts):
        time = moment(row["time"]) if "time" in row else now
        vectors = quantise(embedder.embed(parts(row["text"]))) if embedder else np.empty((0, 0))
        stream, about = 0 if collection.is_dialogue else NOWHERE, tuple(row.get("about", ()))
        text = Document(
            seq,
            row["text"],
            int(time.timestamp()),
            time.date(),
            row.get("actor"),
            stream,
            about,
            vectors=vectors.tobytes(),
        )
        corpus.put(text, vectors.shape[1])
    return corpus

"""Seeds: the nodes where activation starts, and how strongly."""

from dataclasses import dataclass, field

import numpy as np

from graphmem.core.arrays import Mask
from graphmem.engine.index.trails import Trail
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.retrieval.recall import cues
from graphmem.retrieval.recall.ranker.weights import SCORE_POWER
from graphmem.retrieval.recall.schema import Recall
from graphmem.retrieval.recall.text_search import TextMatches
from graphmem.retrieval.recall.weights import HIT_SEED, OFF_DATE, OPEN_NOTE_SEED

# How many of the memories that words found start to spread.
SPREADING_HITS = 10


@dataclass
class Seeds:
    """Weights by seq. The situation is what a frame, a location, entities and events give."""

    situation: dict[int, float]
    words: dict[int, float] = field(default_factory=dict)
    # How a seed was found, unless the cue named it.
    origins: dict[int, Trail] = field(default_factory=dict)

    @property
    def together(self) -> dict[int, float]:
        return _added(self.situation, self.words)


def situation_seeds(snapshot: Snapshot, request: Recall, frame_counts: dict[int, int]) -> Seeds:
    named = cues.named_cues(snapshot, request)
    seeds = Seeds(_added({seq: count**0.5 for seq, count in frame_counts.items()}, named))
    for note, place in cues.open_notes_at(snapshot, named.keys()).items():
        seeds.situation[note] = OPEN_NOTE_SEED
        seeds.origins[note] = Trail(note, [], OPEN_NOTE_SEED, f"the location “{snapshot.label(place)}”")
    return seeds


def add_word_seeds(seeds: Seeds, matches: TextMatches, allowed: Mask | None, k: int) -> None:
    """The things that the words name, and the best of the memories that they match."""
    seeds.words.update(matches.things)
    for seq, word in matches.partly_named.items():
        seeds.origins[seq] = Trail(seq, [], seeds.words[seq], f"“{word}”")
    for hits in (matches.notes, matches.facts, matches.episodes):
        for hit in hits[:SPREADING_HITS]:
            seeds.words[hit.seq] = HIT_SEED * hits[0].score * (hit.score / hits[0].score) ** (1 / SCORE_POWER)
    if matches.on_date is not None and not seeds.situation and not matches.things:
        # "What happened yesterday?" has no cue but its date.
        dated = np.flatnonzero(matches.on_date if allowed is None else matches.on_date & allowed)
        for seq in dated[-k:].tolist():
            seeds.origins[seq] = Trail(seq, [], 1.0, f"the date “{matches.date_words}”")
            seeds.words.setdefault(seq, OFF_DATE if matches.notes else 1.0)


def _added(seeds: dict[int, float], more: dict[int, float]) -> dict[int, float]:
    return seeds | {seq: seeds.get(seq, 0.0) + weight for seq, weight in more.items()}

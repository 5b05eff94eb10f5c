"""Frame similarity: reranking episodes by how much they resemble the frame that is the cue.

Activation finds the episodes that share most with the frame, but it cannot see what else they hold.
So the best of them are compared with the frame as wholes.
"""

from datetime import tzinfo

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.edge_keys import neighbour_of, node_of
from graphmem.core.kinds import EdgeType
from graphmem.core.time_of_day import same_hour
from graphmem.core.times import SECOND
from graphmem.engine.index.index import Index
from graphmem.retrieval.recall.weights import (
    ACTIVATION,
    HOUR_SHARPNESS,
    MAX_LOG_RATIO,
    OTHER_HOUR,
    OTHER_LENGTH,
    OTHER_SIZE,
    SAME_PLACES,
)

# How many of the most activated episodes are compared with the frame.
CANDIDATES = 300


def similarity(
    index: Index, counts: dict[int, int], start: int, end: int, zone: tzinfo, episodes: Ints, scores: Floats
) -> Floats:
    """New scores, from 0 to 1, for `episodes`, whose activations are `scores`."""
    if not len(episodes):
        return scores
    places = {seq: count for seq, count in counts.items() if index.things[seq].kind == "location"}
    things = {seq: count for seq, count in counts.items() if seq not in places}
    same_things, sizes = _overlap(index, episodes, EdgeType.INVOLVES, things)
    same_places, _ = _overlap(index, episodes, EdgeType.OCCURRED_IN, places)
    content = same_things + SAME_PLACES * same_places + ACTIVATION * scores / scores.max()
    content /= bool(things) + SAME_PLACES * bool(places) + ACTIVATION
    starts = index.starts[episodes]
    unlike = (
        OTHER_HOUR * (1 - same_hour(starts, start, zone, HOUR_SHARPNESS))
        + OTHER_LENGTH * _log_ratio((index.ends[episodes] - starts) / SECOND, max(end - start, 0) / SECOND)
        + OTHER_SIZE * _log_ratio(sizes, sum(things.values()))
    )
    alike: Floats = content * np.exp(-unlike)
    return alike


def _log_ratio(values: Floats, other: float) -> Floats:
    ratios: Floats = np.minimum(abs(np.log1p(values) - np.log1p(other)), MAX_LOG_RATIO)
    return ratios


def _overlap(index: Index, episodes: Ints, kind: EdgeType, counts: dict[int, int]) -> tuple[Floats, Floats]:
    """The cosine of the square roots of `counts` and of each episode's (Bhattacharyya), and its total."""
    if not counts:
        return np.zeros(len(episodes)), np.zeros(len(episodes))
    keys, weights = index.edges.typed(episodes, kind)
    order = episodes.argsort()
    rows = order[episodes[order].searchsorted(node_of(keys))]
    cues, cue_counts = np.array(sorted(counts.items())).T
    at = np.minimum(cues.searchsorted(neighbour_of(keys)), len(cues) - 1)
    products = weights * cue_counts[at] * (cues[at] == neighbour_of(keys))
    totals = np.bincount(rows, weights, len(episodes)).astype(np.float64)
    norms = np.sqrt(totals * cue_counts.sum())
    return np.bincount(rows, np.sqrt(products), len(episodes)) / np.where(norms, norms, 1), totals

"""How like a frame an episode is.

Activation finds the episodes that share most with the frame, but it cannot see what else they hold.
So the best of them are compared with the frame as wholes.
"""

import numpy as np

from graphmem.model.edges import Floats, Ints, neighbour_of, node_of
from graphmem.model.kinds import EdgeType
from graphmem.model.times import SECOND, zone_named
from graphmem.recall.daytime import same_hour
from graphmem.recall.index import Index

# How many of the most activated episodes are compared with the frame.
CANDIDATES = 300

# The weight of each likeness, beside 1 for having the same entities and events.
PLACES = 0.2
TIME_OF_DAY = 0.25
LENGTH = 0.05
ACTIVATION = 0.05
HOUR_SHARPNESS = 4


def frame_seeds(index: Index, counts: dict[int, int]) -> dict[int, float]:
    """`counts` has the frame's places, entities and events, by seq."""
    return {seq: count**0.5 for seq, count in counts.items()}


def likeness(
    index: Index, counts: dict[int, int], start: int, end: int, offset: int, episodes: Ints, scores: Floats
) -> Floats:
    """New scores, from 0 to 1, for `episodes`, whose activations are `scores`."""
    if not len(episodes):
        return scores
    places = {seq: count for seq, count in counts.items() if index.things[seq].kind == "location"}
    things = {seq: count for seq, count in counts.items() if seq not in places}
    content = (
        _overlap(index, episodes, EdgeType.INVOLVES, things)
        + PLACES * _overlap(index, episodes, EdgeType.OCCURRED_IN, places)
        + ACTIVATION * scores / scores.max()
    ) / (bool(things) + PLACES * bool(places) + ACTIVATION)
    starts = index.starts[episodes]
    lengths = np.log1p((index.ends[episodes] - starts) / SECOND)
    other_length = np.minimum(abs(lengths - np.log1p(max(end - start, 0) / SECOND)), 3)
    other_hour = 1 - same_hour(starts, start, zone_named(index.header.timezone), HOUR_SHARPNESS)
    alike: Floats = content * np.exp(-TIME_OF_DAY * other_hour - LENGTH * other_length)
    return alike


def _overlap(index: Index, episodes: Ints, kind: EdgeType, counts: dict[int, int]) -> Floats:
    """The Bhattacharyya coefficient of `counts` and each episode's: the cosine of their square roots."""
    if not counts:
        return np.zeros(len(episodes))
    keys, weights = index.edges.typed(episodes, kind)
    order = episodes.argsort()
    rows = order[episodes[order].searchsorted(node_of(keys))]
    cues, cue_counts = np.array(sorted(counts.items())).T
    at = np.minimum(cues.searchsorted(neighbour_of(keys)), len(cues) - 1)
    products = weights * cue_counts[at] * (cues[at] == neighbour_of(keys))
    norms = np.sqrt(np.bincount(rows, weights, len(episodes)) * cue_counts.sum())
    overlap: Floats = np.bincount(rows, np.sqrt(products), len(episodes)) / np.where(norms, norms, 1)
    return overlap

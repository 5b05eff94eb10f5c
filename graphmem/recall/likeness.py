"""How like a frame an episode is."""

from graphmem.model.edges import Floats, Ints
from graphmem.recall.index import Index

# How many of the most activated episodes are compared with the frame.
CANDIDATES = 300


def frame_seeds(index: Index, counts: dict[int, int]) -> dict[int, float]:
    """`counts` has the frame's places, entities and events, by seq."""
    return {seq: count**0.5 for seq, count in counts.items()}


def likeness(
    index: Index, counts: dict[int, int], start: int, end: int, offset: int, episodes: Ints, scores: Floats
) -> Floats:
    """New scores for `episodes`. `offset` is the space's distance from UTC, in microseconds."""
    return scores

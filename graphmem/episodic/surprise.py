"""How unexpected an observation is, given the counts so far."""

from graphmem.model.kinds import EdgeType
from graphmem.model.records import NOWHERE, Step, Stream
from graphmem.space.draft import Draft

UNEXPECTED = 0.7


def surprise(draft: Draft, stream: Stream, step: Step) -> tuple[float, list[int]]:
    """From 0 to 1, and the things that were unexpected. It runs before the step is learned."""
    scores: dict[int, float] = {}
    for seen in step.sightings:
        if seen.present and seen.place != NOWHERE:
            visits = draft.thing(seen.place).visit_count
            there = draft.weight(seen.entity, EdgeType.TYPICAL_IN, seen.place)
            scores[seen.entity] = visits / (visits + 3) / (1 + there) ** 2
    return max(scores.values(), default=0.0), [seq for seq, score in scores.items() if score >= UNEXPECTED]

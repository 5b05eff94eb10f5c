"""Where an entity is likely to go next."""

from collections import Counter
from itertools import pairwise

from graphmem.episodic.stays import Stays
from graphmem.model.prediction import Ranked
from graphmem.space.snapshot import Snapshot

RECENT_STAYS = 500


def next_places(space: Snapshot, stays: Stays, at: int) -> list[Ranked]:
    path = [place for place in stays.run_places[-RECENT_STAYS:].tolist() if place >= 0]
    moves = Counter(after for before, after in pairwise(path) if before == path[-1] != after)
    return [
        Ranked(label=place.label, node_id=place.id, count=count, probability=count / moves.total())
        for seq, count in moves.most_common()
        if (place := space.thing(seq))
    ]

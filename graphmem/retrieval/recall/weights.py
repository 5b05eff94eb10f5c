"""The tuned numbers of seeding, spreading and merging. The text ranker has `ranker/weights.py`."""

from collections.abc import Mapping

import numpy as np

from graphmem.core.arrays import Floats
from graphmem.core.edge_keys import WAYS, way
from graphmem.core.kinds import EdgeType

# Seeds, against 1 for a thing that the cue names in full.
INNER_NAME = 0.3  # "Kitchen" in "kitchen door"
PART_OF_NAME = 0.5  # "Kitchen door" for "door"
HIT_SEED = 4.0  # The best of the memories that words found
OPEN_NOTE_SEED = 0.1  # A note in an open frame, which has no edge to its episode yet

# Spreading. How much an edge passes on along its direction, and against it.
TYPE_WEIGHTS: dict[EdgeType, tuple[float, float]] = {
    EdgeType.TYPICAL_IN: (1.0, 1.0),
    EdgeType.CO_OCCURS: (0.5, 0.5),
    EdgeType.LEADS_TO: (0.3, 0.2),
    EdgeType.FOLLOWED_BY: (0.3, 0.2),
    EdgeType.CAUSED_BY: (1.0, 1.0),
    EdgeType.PART_OF: (1.0, 1.0),
    EdgeType.RELATED_TO: (1.0, 1.0),
    EdgeType.OCCURRED_IN: (0.5, 1.0),
    EdgeType.INVOLVES: (0.5, 1.0),
    EdgeType.NEXT: (0.2, 0.2),
    EdgeType.IN_EPISODE: (1.0, 0.5),
    EdgeType.MENTIONS: (0.5, 1.0),
    EdgeType.DERIVED_FROM: (0.5, 0.5),
    EdgeType.SUBJECT: (1.0, 1.0),
    EdgeType.OBJECT: (1.0, 1.0),
}

# Merging.
BELOW_HITS = 0.5  # What only spreading found scores at most this share of the last that words found.
OFF_DATE = 0.05  # What is left of an episode's score when the words name another date
NEWER = 0.05  # With words as the cue, the newest episode gains this share over the oldest.

# An episode's similarity to a frame, beside 1 for having the same entities and events.
SAME_PLACES = 0.2
ACTIVATION = 0.05
OTHER_HOUR = 0.25
OTHER_LENGTH = 0.04
OTHER_SIZE = 0.1
HOUR_SHARPNESS = 4
MAX_LOG_RATIO = 3  # Lengths and sizes that differ by more than e to this power are simply different.


def way_weights(decay: float, overrides: Mapping[EdgeType, float]) -> Floats:
    """By way, the share of activation that an edge passes on."""
    weights = np.zeros(WAYS)
    for kind, both in TYPE_WEIGHTS.items():
        weights[way(kind) : way(kind) + 2] = overrides.get(kind, both)
    return weights * decay

"""Place segmentation: the two rules that cut a travelled path into corridors and rooms.

A long straight stretch is a corridor. Any other place grows along the path until it is as wide as a room.
Both rules look only at the waypoints around the newest, so their cost doesn't grow with the map.
"""

import numpy as np

from graphmem.core.arrays import Floats, Ints

# In metres: the shortest corridor, how far its path may bend, and how far it reaches to either side.
CORRIDOR_LENGTH, CORRIDOR_BEND, LANE = 9.4, 0.6, 1.0
# No two waypoints of any other place are further apart.
ROOM_WIDTH = 6.0
# Waypoints that are this close have no wall between them, even if no way joins them.
# A stretch is unbroken if its waypoints are no further apart than the gap.
BESIDE, GAP = 0.75, 1.5
# Fewer waypoints make no place of their own.
LEAST_WAYPOINTS = 3


_ANGLES = np.linspace(0, np.pi, 60, endpoint=False)
_ALONG = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
_ACROSS = np.stack([-np.sin(_ANGLES), np.cos(_ANGLES)], axis=1)


def straight_stretch(offsets: Floats) -> Ints:
    """The rows of the longest unbroken lane through the origin, if it is as long as a corridor."""
    along, inside = _ALONG @ offsets.T, abs(_ACROSS @ offsets.T) <= CORRIDOR_BEND
    ahead, behind = (_reach(np.where(inside & (side >= 0), side, np.inf)) for side in (along, -along))
    lengths = ahead + behind
    best = lengths.argmax()
    rows: Ints = np.flatnonzero(inside[best] & (along[best] <= ahead[best]) & (-along[best] <= behind[best]))
    return rows if lengths[best] >= CORRIDOR_LENGTH else rows[:0]


def _reach(distances: Floats) -> Floats:
    """For each row of distances, the last before a gap."""
    ordered = np.sort(distances.clip(max=1e6), axis=1)
    ends = (np.diff(ordered, axis=1, append=np.inf) > GAP).argmax(axis=1)
    reach: Floats = ordered[np.arange(len(ordered)), ends]
    return reach


def fits_room(point: Floats, room: Floats) -> bool:
    """Whether a room with these waypoints may take one more."""
    return bool(np.hypot(*(room - point).T).max(initial=0) <= ROOM_WIDTH)

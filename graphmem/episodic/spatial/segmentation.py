"""Place segmentation: cuts the graph of a travelled path into corridors and rooms.

A long straight stretch is a corridor. What is left falls into pieces. A piece is cut where the fewest ways
cross, if it is too long for a room, or if that is a narrow passage between two areas, such as a door.
"""

from collections.abc import Iterator, Mapping

import networkx as nx
import numpy as np

from graphmem.core.arrays import Floats

# In metres: the shortest corridor, which is also the longest room, and how far it reaches to either side.
CORRIDOR_LENGTH, CORRIDOR_REACH = 12.0, 1.0
# On each side of a door, the path has spread at least this wide.
ROOM_WIDTH = 2.5
# A stretch is straight if it keeps to a lane this wide, and unbroken if its waypoints are this close.
LANE, GAP = 1.0, 1.5
# Waypoints that are this close have no wall between them, even if no way joins them.
BESIDE = 0.75
# Fewer waypoints make no place of their own.
LEAST_WAYPOINTS = 3

_ANGLES = np.linspace(0, np.pi, 60, endpoint=False)
_ALONG = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
_ACROSS = np.stack([-np.sin(_ANGLES), np.cos(_ANGLES)], axis=1)


def segments(graph: "nx.Graph[int]", points: Floats, places: Mapping[int, int]) -> list[list[int]]:
    """Groups of the graph's nodes, which are rows of `points`. Scraps are in no group.

    `places` is the grouping so far. Outside corridors it is only ever split, so that places are stable.
    """
    found, rest = [], graph.copy()
    nodes = np.array(sorted(graph), np.int64)
    for node in nodes.tolist():
        beside = nodes[np.hypot(*(points[nodes] - points[node]).T) <= BESIDE]
        rest.add_edges_from((node, other) for other in beside.tolist() if other < node)
    while corridor := _corridor(rest, points):
        found.append(corridor)
        rest.remove_nodes_from(corridor)
    rest.remove_edges_from([(a, b) for a, b in rest.edges if places[a] != places[b]])
    for piece in sorted(map(sorted, nx.connected_components(rest))):
        if len(piece) >= LEAST_WAYPOINTS:
            found += _rooms(rest, piece, points)
    return found


def _corridor(graph: "nx.Graph[int]", points: Floats) -> list[int]:
    nodes = np.array(sorted(graph), np.int64)
    own = points[nodes]
    if not len(own) or np.hypot(*np.ptp(own, axis=0)) < CORRIDOR_LENGTH:
        return []
    stretch = _longest_stretch(own - own[0])
    centre = stretch.mean(axis=0)
    axes = np.linalg.svd(stretch - centre, full_matrices=False)[2]
    ends = (stretch - centre) @ axes[0]
    if np.ptp(ends) < CORRIDOR_LENGTH:
        return []
    along, across = axes @ (own - own[0] - centre).T
    inside = (abs(across) <= CORRIDOR_REACH) & (along > ends.min() - LANE) & (along < ends.max() + LANE)
    # Rooms in a row are in line too, but no way leads straight through their walls.
    joined = max(
        sorted(map(sorted, nx.connected_components(graph.subgraph(nodes[inside].tolist())))), key=len
    )
    return joined if np.ptp(points[joined] @ axes[0]) >= CORRIDOR_LENGTH else []


def _longest_stretch(points: Floats) -> Floats:
    """A Hough transform: the points of the longest unbroken run in any lane of any direction."""
    along, across = np.tile(_ALONG @ points.T, (2, 1)), np.tile(_ACROSS @ points.T / LANE, (2, 1))
    # The second set of lanes overlaps the first by half.
    across[len(_ANGLES) :] += 0.5
    keys = np.floor(across) * 4 * (abs(along).max() + GAP) + along
    order = keys.argsort(axis=1)
    keys = np.take_along_axis(keys, order, axis=1)
    starts = np.flatnonzero(np.diff(keys, axis=1, prepend=-np.inf) > GAP)
    ends = np.append(starts[1:], keys.size)
    best = (keys.ravel()[ends - 1] - keys.ravel()[starts]).argmax()
    stretch: Floats = points[order.ravel()[starts[best] : ends[best]]]
    return stretch


def _rooms(graph: "nx.Graph[int]", piece: list[int], points: Floats) -> Iterator[list[int]]:
    """Splits by normalised cuts along the Fiedler vector, until each part is one room."""
    length = _widths(points[piece]).max()
    if len(piece) < 2 * LEAST_WAYPOINTS or length < 2 * ROOM_WIDTH:
        yield piece
        return
    ways = nx.to_numpy_array(graph, piece)
    fiedler = np.linalg.eigh(np.diag(ways.sum(axis=1)) - ways)[1][:, 1].round(9)
    # Its sign is arbitrary, and must not decide a tie.
    order = (fiedler if fiedler[0] < 0 else -fiedler).argsort(kind="stable")
    ways = ways[order][:, order]
    crossing = (ways.sum(axis=1) - 2 * np.tril(ways).sum(axis=1)).cumsum()
    sizes = np.arange(LEAST_WAYPOINTS, len(piece) - LEAST_WAYPOINTS + 1)
    size = sizes[(crossing[sizes - 1] / (sizes * (len(piece) - sizes))).argmin()]
    ordered = np.array(piece)[order]
    sides = np.split(ordered, [size])
    threshold = points[sides[0][ways[:size, size:].any(axis=1)]]
    is_door = (
        len(threshold)
        and _widths(threshold).max() <= LANE
        and all(_widths(points[side]).min() >= ROOM_WIDTH for side in sides)
    )
    if is_door or length > CORRIDOR_LENGTH:
        for side in sides:
            yield from _rooms(graph, sorted(side.tolist()), points)
    else:
        yield piece


def _widths(points: Floats) -> Floats:
    """How far they spread, in each direction."""
    widths: Floats = np.ptp(points @ _ALONG.T, axis=0)
    return widths

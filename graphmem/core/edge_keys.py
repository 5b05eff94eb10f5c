"""Edge keys: an edge's ends and type packed into one integer, and the record of an edge.

An edge is identified by one sortable integer, its key:

    node (26 bits) | type (4) | incoming (1) | neighbour (26) | lane (6)

The lane tells apart edges of one type between the same two nodes. Keys are stored, in the commit log
and in an unfinished import's progress, so a change of this layout must allow for those already written.
"""

from typing import Any, TypeVar

from msgspec import Struct

from graphmem.core.arrays import Ints
from graphmem.core.kinds import EDGE_CODES, EDGE_TYPES, EdgeType

Keys = TypeVar("Keys", int, Ints)

NODE_SHIFT, TYPE_SHIFT, WAY_SHIFT, NEIGHBOUR_SHIFT = 37, 33, 32, 6
MAX_NODES = (1 << 26) - 1
MAX_LANES = 1 << 6
# The lanes of the CAUSED_BY edges that follow from observations. Stated edges take lanes from 0 up.
RECORDED_LANE, LEARNED_LANE = MAX_LANES - 2, MAX_LANES - 1
# A way is a type and a direction: 2 * type code + incoming.
WAYS = 32

_TYPE_BITS = {kind: code << TYPE_SHIFT for kind, code in EDGE_CODES.items()}


def edge_key(source: int, kind: EdgeType, target: int, lane: int = 0) -> int:
    return source << NODE_SHIFT | _TYPE_BITS[kind] | target << NEIGHBOUR_SHIFT | lane


def unpack(key: int) -> tuple[int, EdgeType, int, int]:
    """The source, type, target and lane of an outgoing key."""
    return key >> NODE_SHIFT, EDGE_TYPES[key >> TYPE_SHIFT & 15], neighbour_of(key), key & MAX_LANES - 1


def node_of(keys: Keys) -> Keys:
    return keys >> NODE_SHIFT


def type_code_of(keys: Keys) -> Keys:
    return keys >> TYPE_SHIFT & 15


def way_of(keys: Keys) -> Keys:
    return keys >> WAY_SHIFT & WAYS - 1


def neighbour_of(keys: Keys) -> Keys:
    return keys >> NEIGHBOUR_SHIFT & MAX_NODES


def way(kind: EdgeType, incoming: bool = False) -> int:
    return 2 * EDGE_CODES[kind] + incoming


def mirrored(keys: Keys) -> Keys:
    """The same edges, seen from their other ends."""
    return (
        neighbour_of(keys) << NODE_SHIFT
        | (way_of(keys) ^ 1) << WAY_SHIFT
        | node_of(keys) << NEIGHBOUR_SHIFT
        | keys & MAX_LANES - 1
    )


class Edge(Struct, gc=False):
    key: int
    weight: float
    created_at: int
    updated_at: int
    # Time spent, on TYPICAL_IN.
    micros: int = 0
    # Whether its weight grows, so that a store must be able to find it without a scan.
    counted: bool = False
    # The caller made it or set its weight, so it needn't follow from the observations.
    stated: bool = False
    id: str | None = None
    properties: dict[str, Any] | None = None


def generated_id(key: int) -> str:
    source, kind, target, lane = unpack(key)
    return f"{kind}:{source}:{target}" + (f":{lane}" if lane else "")

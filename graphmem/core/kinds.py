"""The fixed sets of node and edge types. Stores hold their positions, so only append to them."""

from enum import StrEnum
from typing import Self


class _AnyCase(StrEnum):
    """Also takes Cypher's spellings, such as `Entity` and `PART_OF`."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        return cls.__members__.get(value.upper()) if isinstance(value, str) else None


class NodeType(_AnyCase):
    LOCATION = "location"
    ENTITY = "entity"
    EVENT = "event"
    CONCEPT = "concept"
    EPISODE = "episode"
    NOTE = "note"
    FACT = "fact"
    EXPERIENCE = "experience"


class EdgeType(_AnyCase):
    TYPICAL_IN = "typical_in"
    CO_OCCURS = "co_occurs"
    LEADS_TO = "leads_to"
    FOLLOWED_BY = "followed_by"
    CAUSED_BY = "caused_by"
    PART_OF = "part_of"
    RELATED_TO = "related_to"
    OCCURRED_IN = "occurred_in"
    INVOLVES = "involves"
    NEXT = "next"
    IN_EPISODE = "in_episode"
    MENTIONS = "mentions"
    DERIVED_FROM = "derived_from"
    SUBJECT = "subject"
    OBJECT = "object"


# Code 0 is "no node", so that a deleted node leaves a hole in the index's columns.
NODE_CODES: dict[str, int] = {kind.value: code for code, kind in enumerate(NodeType, start=1)}
NODE_TYPES = {NODE_CODES[kind]: kind for kind in NodeType}
EDGE_TYPES = list(EdgeType)
EDGE_CODES = {kind: code for code, kind in enumerate(EDGE_TYPES)}

# Things are the nodes that have names. Episodes, notes, facts and experiences are about them.
LAST_THING_CODE = NODE_CODES[NodeType.CONCEPT]

# Edges whose weight grows, when they start at a thing.
COUNTED = frozenset(
    {EdgeType.TYPICAL_IN, EdgeType.CO_OCCURS, EdgeType.LEADS_TO, EdgeType.FOLLOWED_BY, EdgeType.INVOLVES}
)

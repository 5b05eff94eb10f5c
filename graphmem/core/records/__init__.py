"""Stored records, as JSON. Add fields with defaults, and rename none.

Records refer to nodes by `seq`, their position in the order of creation, and never by label.
Times are microseconds since 1970.
"""

from functools import reduce
from operator import or_
from typing import Any

import msgspec

from graphmem.core.errors import Conflict
from graphmem.core.records.base import (
    AREAS,
    IMPORTING,
    LATE_FRAMES,
    NOWHERE,
    REVISED,
    WAYPOINTS,
    Header,
    Node,
    Record,
    Saved,
    encode,
    kind_of,
)
from graphmem.core.records.bookkeeping import EdgeName, ImportProgress, Page, Receipt, RowReceipts, Segment
from graphmem.core.records.counters import CensusBlock, GraphPart, WriterProgress
from graphmem.core.records.evidence import Glimpse, Look, Revision
from graphmem.core.records.knowledge import (
    Claims,
    ExperienceRecord,
    FactClaim,
    FactRecord,
    NoteRecord,
    SingleValued,
    Source,
    Statement,
)
from graphmem.core.records.steps import (
    Candidate,
    Claim,
    EpisodeRecord,
    OpenFrame,
    Seen,
    Step,
    Stream,
    Thinned,
    Trail,
    Waypoint,
)
from graphmem.core.records.things import (
    Concept,
    Entity,
    Estimate,
    Event,
    Latest,
    Location,
    Motion,
    Pose,
    Recurrence,
    StateRule,
    Thing,
)

__all__ = [
    "AREAS",
    "FORMAT",
    "IMPORTING",
    "LATE_FRAMES",
    "NOWHERE",
    "RECORD_TYPES",
    "REVISED",
    "WAYPOINTS",
    "Candidate",
    "CensusBlock",
    "Claim",
    "Claims",
    "Concept",
    "EdgeName",
    "Entity",
    "EpisodeRecord",
    "Estimate",
    "Event",
    "ExperienceRecord",
    "FactClaim",
    "FactRecord",
    "Glimpse",
    "GraphPart",
    "Header",
    "ImportProgress",
    "Latest",
    "Location",
    "Look",
    "Motion",
    "Node",
    "NoteRecord",
    "OpenFrame",
    "Page",
    "Pose",
    "Receipt",
    "Record",
    "Recurrence",
    "Revision",
    "RowReceipts",
    "Saved",
    "Seen",
    "Segment",
    "SingleValued",
    "Source",
    "StateRule",
    "Statement",
    "Step",
    "Stream",
    "Thing",
    "Thinned",
    "Trail",
    "Waypoint",
    "WriterProgress",
    "decode",
    "encode",
    "kind_of",
    "refuse_newer",
]

FORMAT = 3

# Every kind that a store can hold, by its tag.
RECORD_TYPES: dict[str, type[Record]] = {
    kind_of(record_type): record_type
    for record_type in (
        *(Step, Stream, Receipt, RowReceipts, EdgeName, SingleValued, ImportProgress, Segment, Page),
        *(Waypoint, Claims),
        *(EpisodeRecord, FactRecord, NoteRecord, ExperienceRecord),
        *(Location, Entity, Event, Concept),
        *(GraphPart, CensusBlock, WriterProgress),
    )
}
_DECODER: msgspec.json.Decoder[Any] = msgspec.json.Decoder(reduce(or_, RECORD_TYPES.values()))


def decode(body: str | bytes) -> Any:
    """The record, of whatever kind, that `encode` wrote."""
    return _DECODER.decode(body)


def refuse_newer(found: int, where: str) -> None:
    if found > FORMAT:
        raise Conflict(
            f"{where} has format {found}, and this graphmem reads up to format {FORMAT}; upgrade graphmem"
        )

"""What all records share, and a space's header."""

from functools import cache
from typing import Any, ClassVar, Self

import msgspec
from msgspec import Struct, field

NOWHERE = -1
# The counter that a space's header holds while an import is unfinished: the lines restored so far.
IMPORTING = "importing"
# The counters of a space that has a map: its waypoints, and the areas that were ever defined.
WAYPOINTS, AREAS = "waypoint", "area"
# Those that it holds while its past waits to be rewritten: revisions, and the frames since a late one.
REVISED, LATE_FRAMES = "revised", "late_frames"

encode = msgspec.json.Encoder().encode


class Saved(Struct, array_like=True, frozen=True):
    """How far an index has been saved in segments."""

    # The nodes from this seq on are in no segment yet, and have this weight.
    beyond: int = 0
    unsaved: int = 0
    # There may be many more of them, as in a space of format 1 or after an import.
    behind: bool = False


class Header(Struct, kw_only=True):
    """A space's counters. Its head is (epoch, version)."""

    epoch: str
    version: int = 0
    next_seq: int = 0
    counters: dict[str, int] = field(default_factory=dict)
    timezone: str | None = None
    embedder: str | None = None
    dimensions: int | None = None
    # The latest time that any observation has reported.
    clock: int | None = None
    # The latest time that a file has brought. Of the time after a recording, nothing is known.
    recorded_until: int | None = None
    # Raised whenever history is rewritten rather than appended to.
    rewrites: int = 0
    # Counts were changed by hand, so they no longer follow from the observations.
    counts_edited: bool = False
    # Raised whenever steps are changed or removed, which is one kind of rewrite.
    step_rewrites: int = 0
    # By the name of each saved index.
    saved: dict[str, Saved] = field(default_factory=dict)
    # Whether a row of a log may have a `Receipt` of its own, as each had in format 1.
    single_row_receipts: bool = True
    # Whether it may hold digests of what was forgotten, as formats 1 and 2 did.
    old_receipts: bool = True
    # Cypher sees what follows from the steps for the nodes below this seq, or for all (`upkeep/projection`).
    shown_below: int | None = 0
    # The newest counts of the census (`engine/transactions/census.py`), or None if the space has none yet.
    census: dict[int, int] | None = None
    # How many records hold counts that have yet to be sorted into its blocks.
    census_spills: int = 0


# Records form no cycles, so the garbage collector needn't visit them.
class Record(Struct, kw_only=True, omit_defaults=True, tag_field="kind", gc=False):
    """Bookkeeping, unless it is a `Node`. The kinds that stores can hold are in `RECORD_TYPES`."""

    # Whether every index holds all records of this kind. Their ids are logged, so hold no users' text.
    resident: ClassVar[bool] = False
    # Whether it can be made again from other records, so that an export leaves it out.
    derived: ClassVar[bool] = False
    # Whether it is mostly bytes, and large enough for a store to keep it apart.
    bulky: ClassVar[bool] = False

    id: str

    @property
    def kind(self) -> str:
        return kind_of(type(self))

    def clone(self) -> Self:
        return _decoder(type(self)).decode(encode(self))  # type: ignore[no-any-return]


class Node(Record, kw_only=True):
    # The fields that Cypher can see, besides id, label and the user's flat properties.
    shown: ClassVar[tuple[str, ...]] = ()
    shown_times: ClassVar[tuple[str, ...]] = ()

    seq: int
    label: str
    created_at: int
    updated_at: int
    properties: dict[str, Any] = field(default_factory=dict)

    def span(self) -> tuple[int, int, int]:
        """Start, end and stream number, which the index keeps for filters."""
        return self.created_at, self.created_at, NOWHERE


@cache
def kind_of(record_type: type[Record]) -> str:
    return str(record_type.__struct_config__.tag)


@cache
def _decoder(record_type: type[Record]) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(record_type)

"""Stored records, as JSON. Add fields with defaults, and rename none.

Records refer to nodes by `seq`, their position in the order of creation, and never by label.
Times are microseconds since 1970.
"""

from functools import cache
from typing import Any, ClassVar, Self

import msgspec
from msgspec import Struct, field

from graphmem.core.errors import Conflict
from graphmem.core.memory_types import layer_of
from graphmem.core.times import LATEST

FORMAT = 2
NOWHERE = -1
# The counter that a space's header holds while an import is unfinished: the lines restored so far.
IMPORTING = "importing"
# The counters of a space that has a map: its waypoints, and the areas that were ever defined.
WAYPOINTS, AREAS = "waypoint", "area"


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


class Pose(Struct, array_like=True, frozen=True, gc=False):
    """Where an observer stood in the map frame, in metres, and its heading in radians."""

    x: float
    y: float
    yaw: float
    z: float | None = None

    @property
    def point(self) -> list[float]:
        return [self.x, self.y] if self.z is None else [self.x, self.y, self.z]


class Estimate(Struct, kw_only=True, omit_defaults=True, gc=False):
    """What the tracker knows of one object since it came to where it is."""

    position: list[float]
    # The inverse of the position's covariance: xx, xy, yy and zz.
    information: tuple[float, float, float, float]
    first: int
    last: int
    hits: int = 1
    # The frames that should have shown it and didn't, before `last`, and in how many unbroken runs.
    dropouts: float = 0
    lapses: int = 0
    # Those since `last`, and the time of the first of them.
    misses: float = 0
    missed_at: int = 0
    # A checksum of the stream and the detector's `track`.
    hint: int | None = None
    # It was first seen from ground that had been travelled before.
    newcomer: bool = False


class Thing(Node, kw_only=True):
    resident = True

    guid: str | None = None
    aliases: list[str] = field(default_factory=list)
    # By `name_digest`, the time of the observation that first gave an alias, so that they go together.
    named_at: dict[str, int] = field(default_factory=dict)
    # For a guid or an event type that only observations gave: the times of the first and the last that did.
    given_during: dict[str, tuple[int, int]] = field(default_factory=dict)
    # Made by the caller directly, so it stays when no memory refers to it any more.
    stated: bool = False
    # Its other guids and node ids: of what was merged into it, or that a caller gave it later.
    former_guids: list[str] = field(default_factory=list)
    former_node_ids: list[str] = field(default_factory=list)


class Location(Thing, tag="location", kw_only=True):
    shown = ("guid", "visit_count")

    visit_count: int = 0
    # The entities that are seen on most visits, so that their absence can be noticed.
    regulars: list[int] = field(default_factory=list)
    # Something was looked for here in vain, which leaves no edge and no visit.
    searched: bool = False
    # Its middle, for as long as it covers any ground.
    position: list[float] | None = None
    # The area that the caller defined, and its lowest and highest z.
    polygon: list[list[float]] | None = None
    heights: tuple[float, float] | None = None
    # It was found on the path, and not named by an observation.
    discovered: bool = False


class StateRule(Struct, omit_defaults=True, frozen=True):
    """A state that holds while an entity's readings are above and below these values."""

    above: float | None = None
    below: float | None = None
    # A pause that is shorter than this, in microseconds, doesn't end it.
    bridge: int = 0


class Entity(Thing, tag="entity", kw_only=True):
    shown = ("entity_id", "guid", "aliases", "category", "typical_state")

    entity_id: int
    # The numbers of the entities that were merged into this one.
    former_ids: list[int] = field(default_factory=list)
    category: str | None = None
    typical_state: str | None = None
    state_counts: dict[str, int] = field(default_factory=dict)
    state_micros: dict[str, int] = field(default_factory=dict)
    # What is believed now, in order of arrival. `seen_from` is where the observer stood.
    state: str | None = None
    place: int = NOWHERE
    seen_from: int = NOWHERE
    present: bool = True
    seen_at: int | None = None
    placed_at: int | None = None
    # The (stream, visit, place) of each running visit that TYPICAL_IN has already counted.
    counted: list[tuple[int, int, int]] = field(default_factory=list)
    # The states that the caller has defined by its readings, by name.
    state_rules: dict[str, StateRule] = field(default_factory=dict)
    # How many events have been made of its moves from one place to another.
    move_events: int = 0
    # Where it is believed to be, if that is known; when that was last settled; and from where it was seen.
    position: list[float] | None = None
    positioned_at: int | None = None
    vantage: Pose | None = None
    estimate: Estimate | None = None
    # It is an instance, which detections are matched with; and the instance that it turned out to be.
    detected: bool = False
    became: int = NOWHERE


class Event(Thing, tag="event", kw_only=True):
    shown = ("event_type", "pattern_count")

    event_type: str = "event"
    pattern_count: int = 0
    # An event that graphmem noticed by itself: whose, and from and to which state or place.
    subject: int = NOWHERE
    before: str | int | None = None
    after: str | int | None = None


class Concept(Thing, tag="concept", kw_only=True):
    # The number in the label of this category's newest instance.
    numbered: int = 0


class Thinned(Struct, array_like=True, frozen=True):
    """What is kept of the readings that lay between the one at `position` in a series and the next."""

    position: int
    count: int
    lowest: float
    highest: float
    # Over the whole time between the two that are left.
    mean: float
    increase: float


class Seen(Struct, omit_defaults=True, gc=False):
    """A sighting that was believed, with the `count` of its repeats up to `until`."""

    entity: int
    until: int
    place: int = NOWHERE
    state: str | float | None = None
    present: bool = True
    count: int = 1
    confidence: float | None = None
    # The last position, and the first if it has been replaced.
    position: list[float] | None = None
    anchor: list[float] | None = None
    properties: dict[str, Any] | None = None
    # The sensor said "unknown" or "unavailable".
    gap: bool = False
    # In a series, the reading at each of the step's times. `state` is the last of them.
    values: list[float] | None = None
    thinned: list[Thinned] | None = None
    # When a text state was said again, in microseconds after the step, since a late report may fall between.
    repeats: list[int] | None = None
    # The observer's pose at `until`.
    vantage: Pose | None = None
    # The map gave its place, which therefore follows the map.
    mapped: bool = False
    # An instance has come to this position from another.
    moved: bool = False
    # Nothing happened to it: the map has changed under it or, if it is absent, it was another instance.
    quiet: bool = False


class Step(Record, tag="step", kw_only=True):
    """An observation and its repeats: a record while its frame is open, then part of the episode."""

    resident = True

    time: int
    end: int
    stream: int = 0
    count: int = 1
    place: int = NOWHERE
    sightings: list[Seen] = field(default_factory=list)
    # The caller's events, and those that graphmem noticed.
    events: list[int] = field(default_factory=list)
    noticed: list[int] = field(default_factory=list)
    actor: int = NOWHERE
    note: int = NOWHERE
    note_id: str | None = None
    # Other nodes that link to its episode, such as experiences.
    attached: list[int] = field(default_factory=list)
    # The caller's features of an observation without text, as one signed byte a dimension.
    vector: bytes | None = None
    surprise: float = 0.0
    properties: dict[str, Any] | None = None
    # Its stream's visits, and steps with events, are numbered from 1. Consecutive numbers are neighbours.
    visit: int = 0
    link: int = 0
    # It gave its own end time; it changed nothing; it stands for a whole episode that the caller built.
    timed: bool = False
    idle: bool = False
    stated: bool = False
    # A series stands for many readings of the same sensors. These are the microseconds between them.
    intervals: list[int] | None = None
    # When a step with a place was repeated, as in `Seen.repeats`.
    repeats: list[int] | None = None
    # All its readings have been thinned to hourly figures.
    thin: bool = False
    # The pose at `time`, and whether the observation named its place too.
    pose: Pose | None = None
    told: bool = False
    # The poses that make its stream's path are numbered from 1. A way joins consecutive numbers.
    leg: int = 0

    @property
    def number(self) -> int:
        return int(self.id)

    @property
    def deliberate(self) -> bool:
        """Whether it reports an occurrence, which is never a mere repeat."""
        return bool(self.events) or self.timed or self.note != NOWHERE

    @property
    def chain(self) -> list[int]:
        """The events that FOLLOWED_BY joins. The caller's own words for a change replace ours."""
        return self.events or self.noticed


class EpisodeRecord(Node, tag="episode", kw_only=True):
    shown = ("step_count", "location_label", "boundary_reason", "source_acf_id", "stream")
    shown_times = ("start_time", "end_time")

    start_time: int
    end_time: int
    step_count: int
    location_label: str | None = None
    place: int = NOWHERE
    boundary_reason: str
    source_acf_id: str | None = None
    stream: str
    stream_number: int
    steps: list[Step]
    missing: list[int] = field(default_factory=list)

    def span(self) -> tuple[int, int, int]:
        return self.start_time, self.end_time, self.stream_number


class OpenFrame(Struct, kw_only=True, omit_defaults=True):
    id: str
    steps: list[int] = field(default_factory=list)
    # The latest start and the latest end of its observations.
    last: int
    end: int
    changes: int = 0
    # How many observations have joined its series.
    readings: int = 0
    places: list[int] = field(default_factory=list)
    # Entity -> the step that holds its latest sighting.
    sighted: dict[int, int] = field(default_factory=dict)


class Claim(Struct, kw_only=True, omit_defaults=True):
    """A change that a detector has reported, but not yet often enough."""

    sighting: dict[str, Any]
    votes: int
    time: int
    # It is believed once nothing has contradicted it for a while, however few its votes.
    stands: bool = False


class Candidate(Struct, array_like=True, gc=False):
    """Detections that may be a new object, but are still too few."""

    category: str
    estimate: Estimate


class Trail(Struct, kw_only=True, omit_defaults=True):
    """The end of a stream's path."""

    # The last pose of the path and its waypoint; the latest pose; and how far it has come in between.
    kept: Pose
    waypoint: int
    latest: Pose
    travelled: float = 0.0
    # Where it last crossed into another place.
    crossed: Pose | None = None


class Waypoint(Record, tag="waypoint", kw_only=True):
    """A point of the travelled graph, numbered from 0. All but its place follows from the steps' poses."""

    resident = True

    position: list[float]
    time: int
    # The older waypoints that a way joins it to.
    ways: list[int] = field(default_factory=list)
    # NOWHERE inside a defined area. A pinned one was put in its place by the caller.
    place: int = NOWHERE
    pinned: bool = False


class Stream(Record, tag="stream", kw_only=True):
    resident = True

    name: str
    frame: OpenFrame | None = None
    place: int = NOWHERE
    visit: int = 0
    link: int = 0
    last_event: int = NOWHERE
    last_episode: int = NOWHERE
    last_note: int = NOWHERE
    last_time: int | None = None
    # How many recent observations looked like a detector's frames.
    scans: int = 0
    claims: dict[str, Claim] = field(default_factory=dict)
    leg: int = 0
    trail: Trail | None = None
    candidates: list[Candidate] = field(default_factory=list)

    @property
    def number(self) -> int:
        return int(self.id)


class Receipt(Record, tag="receipt", kw_only=True):
    """Proof that the input with this id was applied."""

    # Of the input's content. Empty once it has been purged.
    digest: str
    # The time that an observation without text gave, by which a purge finds its receipt.
    time: int | None = None


class RowReceipts(Record, tag="row_receipts", kw_only=True):
    """Proof that these rows of logs were applied. Its id is the number of their hour since 1970."""

    bulky = True

    # For each row, eight bytes of its id, and then for each one byte of the names that it was given.
    data: bytes


class EdgeName(Record, tag="edge_name", kw_only=True):
    """Finds the edge that a caller gave this id."""

    source: int
    type: str
    target: int
    lane: int = 0


class NoteRecord(Node, tag="note", kw_only=True):
    shown = ("text", "actor", "stream", "memory_type", "layer", "importance", "tags", "access_count")
    shown_times = ("time", "last_accessed_at")

    text: str
    time: int
    actor: str | None = None
    stream: str | None = None
    stream_number: int = NOWHERE
    # The step that observed it, if one did.
    step: int = NOWHERE
    about: list[int] = field(default_factory=list)
    memory_type: str = "episodic"
    # That of the observation that made it.
    surprise: float = 0.0
    importance: float = 0.5
    tags: list[str] = field(default_factory=list)
    access_count: int = 0
    last_accessed_at: int | None = None
    # Signed bytes: one vector, or one for each part. It counts only in the embedding that made it.
    vector: bytes | None = None
    embedding: int = 0
    # What the capability that wrote it needs to keep, such as a lesson's evidence.
    private: dict[str, Any] = field(default_factory=dict)
    key: str | None = None
    # When a later note took its key. It is after `time`, so a note that ends after it starts is history.
    replaced_at: int | None = None
    # Whether an extractor has read its present text, and the ids of the `Claims` that hold what that found.
    extracted: bool = False
    claimed: list[str] = field(default_factory=list)

    @property
    def layer(self) -> str:
        return layer_of(self.memory_type).value

    def span(self) -> tuple[int, int, int]:
        return self.time, self.time if self.replaced_at is None else self.replaced_at, self.stream_number


class Statement(Struct, array_like=True, frozen=True):
    """One telling of a fact. It speaks from `since` on, until its own end or the next statement."""

    since: int
    # Of two statements with one `since`, the one that arrived later wins.
    order: int
    until: int | None = None


class Source(Struct, array_like=True, frozen=True):
    """The words of a note from which a fact was extracted."""

    note: int
    note_id: str
    start: int
    quote: str


class FactRecord(Node, tag="fact", kw_only=True):
    """One unbroken interval in which a proposition held. It was learned at `created_at`."""

    shown = ("relation", "value", "confidence", "retired")
    shown_times = ("since", "until")

    subject: int
    relation: str
    # The object is an entity's seq, or else the literal `value`.
    object: int = NOWHERE
    value: str | bool | int | float | None = None
    confidence: float = 1.0
    # The repeats are kept, so that a late arrival can fall between two of them.
    statements: list[Statement]
    since: int
    until: int | None = None
    retired: bool = False
    # The embedder's vector of the sentence, which counts only while `embedding` is the space's.
    vector: bytes | None = None
    embedding: int = 0
    # Only a guess has sources. It follows from `Claims`, and is no part of the timelines of stated facts.
    sources: list[Source] = field(default_factory=list)

    def span(self) -> tuple[int, int, int]:
        return self.since, LATEST if self.until is None else self.until, NOWHERE


class FactClaim(Struct, array_like=True, frozen=True):
    """What the characters `start` to `end` of a note say: that a fact holds from `time` on, or ends then."""

    # NOWHERE where the caller has ended a guess.
    note: int
    start: int
    end: int
    object: int
    value: str | None
    time: int
    ends: bool
    confidence: float


class Claims(Record, tag="claims", kw_only=True):
    """All that notes claim of one subject and relation, whether or not it holds."""

    subject: int
    relation: str
    claims: list[FactClaim]


class SingleValued(Record, tag="single_valued", kw_only=True):
    """A declaration. Its id is a digest of the relation, whose name lives only in facts."""

    resident = True


class ExperienceRecord(Node, tag="experience", kw_only=True):
    shown = ("agent_id", "timestamp", "reward", "is_terminal", "priority")

    agent_id: int
    timestamp: int
    state: dict[str, Any] = field(default_factory=dict)
    action: dict[str, Any] = field(default_factory=dict)
    next_state: dict[str, Any] = field(default_factory=dict)
    reward: float
    is_terminal: bool = False
    priority: float = 0.0


class ImportProgress(Record, tag="import_progress", kw_only=True):
    """Which export an unfinished import is of, and the key of the last edge that it restored."""

    export: str
    last_edge: int = -1


class Segment(Record, tag="segment", kw_only=True):
    """One part of a saved index: what derives from the nodes with seqs from `first` up to `beyond`."""

    resident = derived = True

    index: str
    first: int
    beyond: int
    # The earliest and the latest time that it holds.
    start: int
    end: int
    # The version that wrote it. It is in the id of each page, so no reader mixes two versions.
    stamp: int
    pages: list[str]

    def page_id(self, name: str) -> str:
        return f"{self.id}:{self.stamp}:{name}"


class Page(Record, tag="page", kw_only=True):
    """The compressed bytes of one part of a segment, which are read on demand."""

    derived = bulky = True

    data: bytes


@cache
def kind_of(record_type: type[Record]) -> str:
    return str(record_type.__struct_config__.tag)


# Every kind that a store can hold, by its tag.
RECORD_TYPES: dict[str, type[Record]] = {
    kind_of(record_type): record_type
    for record_type in (
        *(Step, Stream, Receipt, RowReceipts, EdgeName, SingleValued, ImportProgress, Segment, Page),
        *(Waypoint, Claims),
        *(EpisodeRecord, FactRecord, NoteRecord, ExperienceRecord),
        *(Location, Entity, Event, Concept),
    )
}


encode = msgspec.json.Encoder().encode


def decode(body: str | bytes) -> Any:
    """The record, of whatever kind, that `encode` wrote."""
    return _decoder(None).decode(body)


@cache
def _decoder(cls: type[Record] | None) -> msgspec.json.Decoder[Any]:
    kinds: Any = cls
    for kind in RECORD_TYPES.values() if cls is None else ():
        kinds = kind if kinds is None else kinds | kind
    return msgspec.json.Decoder(kinds)


def refuse_newer(found: int, where: str) -> None:
    if found > FORMAT:
        raise Conflict(
            f"{where} has format {found}, and this graphmem reads up to format {FORMAT}; upgrade graphmem"
        )

"""What streams have observed: steps, open frames, episodes and the path."""

from typing import Any

from msgspec import Struct, field

from graphmem.core.records.base import NOWHERE, Node, Record
from graphmem.core.records.evidence import Glimpse, Look, Revision
from graphmem.core.records.things import Estimate, Pose


class Thinned(Struct, array_like=True, frozen=True):
    """What is kept of the readings that lay between the one at `position` in a series and the next."""

    position: int
    count: int
    lowest: float
    highest: float
    # Over the whole time between the two that are left.
    mean: float
    # Format 2 kept a meter's increase. It now follows from the readings that are left, and this is 0.
    increase: float = 0.0
    # The sum of the readings that went. Format 2 didn't keep it.
    total: float | None = None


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
    # By position in `repeats`, how many more came at an even pace before that one (`repeat_times`).
    paced: dict[int, int] | None = None
    # The observer's pose at `until`.
    vantage: Pose | None = None
    # The map gave its place, which therefore follows the map.
    mapped: bool = False
    # An instance has come to this position from another.
    moved: bool = False
    # Nothing happened to it: the map has changed under it or, if it is absent, it was another instance.
    quiet: bool = False
    # The detections behind an instance's position. Empty if it was under way, or the sighting is ours.
    glimpses: list[Glimpse] | None = None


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
    paced: dict[int, int] | None = None
    # All its readings have been thinned to hourly figures.
    thin: bool = False
    # The pose at `time`, and whether the observation named its place too.
    pose: Pose | None = None
    told: bool = False
    # It named no place, and took that of its stream.
    inherited: bool = False
    # The poses that make its stream's path are numbered from 1. A way joins consecutive numbers.
    leg: int = 0
    # The node that the observation named as its cause, and its time if it named an observation.
    cause: int = NOWHERE
    cause_time: int | None = None
    # The pose of its last repeat, if that differs; and where its frames looked.
    end_pose: Pose | None = None
    looks: list[Look] | None = None

    @property
    def number(self) -> int:
        return int(self.id)

    @property
    def deliberate(self) -> bool:
        """Whether it reports an occurrence, which is never a mere repeat."""
        return bool(self.events) or self.timed or self.note != NOWHERE or self.cause != NOWHERE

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
    glimpse: Glimpse | None = None
    # Another object was detected in its spot in the same frame.
    has_neighbour: bool = False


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
    # It is on the straight stretch that makes its place a corridor.
    spine: bool = False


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
    # The time of its latest frame, and by how much its poses seem to be off.
    looked_at: int | None = None
    shift: tuple[float, float] | None = None
    # The instances that it has lately seen moving, with when.
    followed: dict[int, int] = field(default_factory=dict)
    # In how many frames in a row a detection without a position has been new, or has been missed.
    tallies: dict[int, int] = field(default_factory=dict)
    revisions: list[Revision] = field(default_factory=list)
    # How many of its observations had too little confidence, or None once one has had enough.
    doubted: int | None = 0

    @property
    def number(self) -> int:
        return int(self.id)

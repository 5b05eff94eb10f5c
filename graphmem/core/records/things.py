"""Locations, entities, events and concepts, with what is believed of them."""

from msgspec import Struct, field

from graphmem.core.records.base import NOWHERE, Node


class Pose(Struct, array_like=True, frozen=True, gc=False):
    """Where an observer stood in the map frame, in metres, and its heading in radians."""

    x: float
    y: float
    yaw: float
    z: float | None = None

    @property
    def point(self) -> list[float]:
        return [self.x, self.y] if self.z is None else [self.x, self.y, self.z]


class Motion(Struct, array_like=True, gc=False):
    """A constant-velocity Kalman filter of one object, at `time`."""

    time: int
    # x, y and their speeds; and on either axis the covariance of position, of both, and of speed.
    state: tuple[float, float, float, float]
    covariance: tuple[float, float, float]
    # Where it was a few seconds ago at most, and when; and how often in a row it has got further.
    origin: tuple[float, float]
    since: int
    departing: int = 0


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
    motion: Motion | None = None
    moving: bool = False
    # The label that it had here, before it was taken for an instance that had moved.
    label: str | None = None


class Thing(Node, kw_only=True):
    resident = True

    guid: str | None = None
    aliases: list[str] = field(default_factory=list)
    # By `name_digest`, the time of the observation that first gave an alias, so that they go together.
    named_at: dict[str, int] = field(default_factory=dict)
    # For a guid, label or event type that only observations gave: the times of the first and last that did.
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
    corridor: bool = False
    # Its area is a room of a floor plan, which a newer plan replaces.
    from_plan: bool = False


class StateRule(Struct, omit_defaults=True, frozen=True):
    """A state that holds while an entity's readings are above and below these values."""

    above: float | None = None
    below: float | None = None
    # A pause that is shorter than this, in microseconds, doesn't end it.
    bridge: int = 0


class Latest(Struct, kw_only=True, array_like=True, gc=False):
    """An entity's last place, time and state, kept in its record only so that Cypher can see them."""

    location: str | None = None
    seen: int | None = None
    state: str | float | None = None
    # When any sighting was last repeated, and the step of the last, unless an earlier one outlasts its start.
    horizon: int
    step: int = NOWHERE
    # The place of its last stay, whether that lasts, and whether an unplaced position may have followed.
    place: int = NOWHERE
    lasts: bool = False
    adrift: bool = False
    # When the sightings that gave its place and its state began. What ended earlier changes neither.
    placed: int | None = None
    stated: int | None = None
    # Format 1 kept a position in the steps alone.
    position: list[float] | None = None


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
    # The unit that all its readings are in, and what they mean (`core.units.StateClass`).
    unit: str | None = None
    state_class: str | None = None
    # The states that the caller has defined by its readings, by name.
    state_rules: dict[str, StateRule] = field(default_factory=dict)
    # How many events have been made of its moves from one place to another.
    move_events: int = 0
    # Where it is believed to be, if that is known; when that was last settled; and from where it was seen.
    position: list[float] | None = None
    positioned_at: int | None = None
    vantage: Pose | None = None
    estimate: Estimate | None = None
    # The spot that it was last said to have moved from; and what else a detector has called it.
    left: Estimate | None = None
    other_categories: list[str] = field(default_factory=list)
    # It is an instance, which detections are matched with; and the instance that it turned out to be.
    detected: bool = False
    became: int = NOWHERE
    latest: Latest | None = None


class Event(Thing, tag="event", kw_only=True):
    shown = ("event_type", "pattern_count")

    event_type: str = "event"
    pattern_count: int = 0
    # An event that graphmem noticed by itself: whose, and from and to which state or place.
    subject: int = NOWHERE
    before: str | int | None = None
    after: str | int | None = None
    # It is the name of this concept's routine, and occurs whenever that does.
    routine: int = NOWHERE


class Recurrence(Struct, kw_only=True, omit_defaults=True):
    """What was learned of a routine."""

    # Its events, in their usual order.
    steps: list[int]
    # The start, the end and the first step of each occurrence, oldest first.
    occurrences: list[tuple[int, int, int]]
    # The longest pause within an occurrence.
    gap: int
    # How far the history had come when it was learned.
    until: int = 0
    # Once the caller has named it, the event of that name.
    event: int = NOWHERE


class Concept(Thing, tag="concept", kw_only=True):
    # The number in the label of this category's newest instance.
    numbered: int = 0
    routine: Recurrence | None = None
    # One of its instances has been followed as it went a long way.
    roams: bool = False

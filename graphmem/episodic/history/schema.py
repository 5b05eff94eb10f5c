"""Request and result types of history (stays, occurrences and changes), and their operations."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from graphmem.core.geometry import Point
from graphmem.core.models import Model, Request, Rows
from graphmem.core.operation import Operation, Period
from graphmem.core.settings import YEAR_SECONDS
from graphmem.core.times import Time
from graphmem.core.values import Count, Finite, Id, Label
from graphmem.episodic.episodes.schema import SpeltState, state_text

DEFAULT_HISTORY = 50

Every = Literal["hour", "day", "week", "month"]
SpanKind = Literal["state", "event", "visit", "stay", "sighting", "reading", "holding", "gap"]
Grouping = Literal["entity", "event", "location", "state", "weekday", "hour"]


class Ranked(Model):
    """A location, event or entity in a ranking, with its count and probability."""

    _brief = ("label", "count", "probability")

    label: str
    node_id: str
    count: int
    probability: float
    seconds: float | None = Field(
        default=None, description="Time spent in a usual place, or the median delay before what is predicted"
    )

    @property
    def id(self) -> str:
        """The same as `node_id`."""
        return self.node_id


class Stay(Model):
    """An entity's unbroken time in one location. `until` is None while it lasts."""

    _brief = ("label", "location", "since", "until")

    label: str
    node_id: str
    location: str | None = Field(description="None for a position that lies in no known place")
    since: datetime
    until: datetime | None
    last_seen: datetime
    position: list[float] | None
    confidence: float | None
    seen_from: list[float] | None = Field(
        default=None, description="The [x, y, yaw] from which it was last seen"
    )

    @property
    def id(self) -> str:
        """The entity's `node_id`."""
        return self.node_id


class Whereabouts(Model):
    """Where an entity is, has been, usually is and is likely to go."""

    _brief = ("label", "last", "usual", "next")

    label: str
    node_id: str
    state: str | float | None = Field(description="Its last known state or reading")
    last: Stay | None
    history: Rows[Stay] = Field(description="The latest stays, oldest first")
    usual: Rows[Ranked] = Field(description="By time spent; `count` is the number of stays")
    next: Rows[Ranked] = Field(description="Where it is likely to go from its last location")

    @property
    def id(self) -> str:
        """The entity's `node_id`."""
        return self.node_id


class Occurrence(Model):
    """One observation, with the repeats that changed nothing."""

    _brief = ("time", "label", "location", "state")

    time: datetime
    end_time: datetime
    label: str
    location: str | None
    entities: list[str]
    events: list[str]
    state: str | float | None = Field(description="Of the entity that was asked about")
    surprise: float
    stream: str
    episode_id: str | None = Field(description="None while its frame is open")
    note_id: str | None
    properties: dict[str, Any]
    pose: list[float] | None = Field(default=None, description="The observer's [x, y, yaw], if it was kept")

    @property
    def id(self) -> str | None:
        """The same as `episode_id`, so None while its frame is open."""
        return self.episode_id


class Change(Model):
    """One change of an entity. `before` and `after` are locations, or states for "changed_state"."""

    _brief = ("time", "label", "kind", "before", "after")

    time: datetime
    label: str
    node_id: str
    kind: Literal["appeared", "vanished", "moved", "changed_state"]
    before: str | None
    after: str | None
    category: str | None = None
    position: list[float] | None = Field(default=None, description="Where it came to, or vanished from")
    from_position: list[float] | None = Field(default=None, description="Where it moved or vanished from")
    first_look: bool = Field(
        default=False, description="It appeared where nobody had looked on an earlier run"
    )

    @property
    def id(self) -> str:
        """The entity's `node_id`."""
        return self.node_id


class Span(Model):
    """An interval in which something held. `end` is None while it lasts."""

    _brief = ("label", "entity", "value", "start", "end")

    label: str = Field(description="The state, the event or the location; for a reading, its entity")
    kind: SpanKind
    entity: str | None
    location: str | None
    value: float | None = Field(description="Of a reading")
    start: datetime
    end: datetime | None
    seconds: float = Field(description="While it lasts, up to the space's latest observation")
    unit: str | None = Field(default=None, description="Of a reading")


class Measurement(Model):
    """The spans of one period and key. The figures from `min` on are those of readings."""

    start: datetime | None = Field(description="Of the hour, day, week or month")
    key: str | int | None = Field(description="What it is grouped by")
    count: int = Field(description="How many spans or readings started in it")
    seconds: float
    min: float | None = None
    max: float | None = None
    mean: float | None = Field(default=None, description="Weighted by how long each reading held")
    first: float | None = None
    last: float | None = None
    increase: float | None = Field(default=None, description="What a meter has counted, across its resets")
    sum: float | None = Field(default=None, description="Of amounts; for a meter, the same as `increase`")
    integral: float | None = Field(default=None, description="The value times hours, so W gives Wh")
    unit: str | None = None
    coverage: float = Field(default=1, description="The share of the period that the record covers")


class _Threshold(Request):
    above: Finite | None = None
    below: Finite | None = None
    bridge_seconds: float = Field(default=0, ge=0, le=YEAR_SECONDS, description="Shorter pauses end no span")

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError("no reading is both above and below these; `above` must be the smaller")
        return self


class SpanFilters(_Threshold, Period):
    entity: Label | None = None
    event: Label | None = None
    location: Label | None = None
    state: Annotated[Label, BeforeValidator(state_text, json_schema_input_type=Label | bool)] | None = None
    stream: Id | None = None
    now: Time | None = Field(default=None, description="Nothing later has happened; by default the clock")

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if (self.above, self.below) != (None, None) and (self.state, self.event) != (None, None):
            raise ValueError("above and below make spans of readings, so they go without state and event")
        return self


class Measure(SpanFilters):
    every: Every | None = None
    by: Grouping | None = None
    merge: bool = Field(default=False, description="Time in which spans overlap counts once")
    ongoing: bool = Field(default=False, description="A span counts in every period that it reaches into")


class DefineState(_Threshold):
    entity: Label
    name: Label

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if (self.above, self.below) == (None, None):
            raise ValueError("give above, below or both")
        return self


class Where(Request):
    entity: Label = Field(description="A label, guid or node id")
    at: Time | None = None
    limit: Count = Field(default=DEFAULT_HISTORY, description="The most stays in `history`")
    nearest: Point | None = Field(default=None, description="Of several, means the nearest to this point")


class Timeline(Period):
    entity: Label | None = None
    event: Label | None = None
    state: SpeltState | None = None
    location: Label | None = None
    stream: Id | None = None
    limit: Count | None = None


class Contents(Request):
    location: Label
    at: Time | None = None


class Changes(Period):
    location: Label | None = None


WHERE: Operation[Where, Whereabouts] = Operation(
    "where", "GET", "where", Where, Whereabouts, "read", "Where an entity is, was and usually is"
)
TIMELINE: Operation[Timeline, list[Occurrence]] = Operation(
    "timeline", "GET", "timeline", Timeline, list[Occurrence], "read", "Exact occurrences, newest first"
)
CONTENTS: Operation[Contents, list[Stay]] = Operation(
    "contents", "GET", "contents", Contents, list[Stay], "read", "What is in a location and its parts"
)
CHANGES: Operation[Changes, list[Change]] = Operation(
    "changes", "GET", "changes", Changes, list[Change], "read", "What appeared, vanished, moved or changed"
)
SPANS: Operation[SpanFilters, list[Span]] = Operation(
    "spans", "GET", "spans", SpanFilters, list[Span], "read", "States, events and visits as intervals"
)
MEASURE: Operation[Measure, list[Measurement]] = Operation(
    "measure", "GET", "measure", Measure, list[Measurement], "read", "How often, how long and how much"
)
DEFINE_STATE: Operation[DefineState, None] = Operation(
    "define_state",
    "POST",
    "entities/states",
    DefineState,
    None,
    "write",
    "Name a range of an entity's readings",
)

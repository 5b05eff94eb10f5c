"""Request and result types of observations, frames and episodes, and their operations."""

import math
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    RootModel,
    ValidationInfo,
    model_validator,
)

from graphmem.core.batches import one_or_list
from graphmem.core.geometry import MAX_METRES, PoseLike, View, coordinates, is_on_map
from graphmem.core.models import Model, Request
from graphmem.core.operation import ById, Embeds, Nothing, Operation, Period
from graphmem.core.times import Time
from graphmem.core.units import MAX_UNIT, StateClass
from graphmem.core.values import (
    DEFAULT_STREAM,
    MAX_ITEMS,
    Count,
    Finite,
    Guid,
    Id,
    Label,
    Properties,
    Share,
    Text,
    Vector,
    plain,
)

MAX_STATED_COUNT = 1_000


class Item(Model):
    """A location, entity or event of an episode, with how often it was observed there."""

    _brief = ("label", "count", "state")

    # Ours can be longer than a caller's: the label of a move holds three names.
    label: Annotated[str, Field(min_length=1, max_length=4_000)]
    node_id: Id | None = None
    guid: Guid | None = None
    count: Annotated[int, Field(ge=1, le=2**53)] = 1
    state: Label | Finite | None = Field(default=None, description="An entity's last state in the episode")

    @property
    def id(self) -> str | None:
        """The same as `node_id`."""
        return self.node_id


Items = list[Annotated[Item, BeforeValidator(lambda v: {"label": v} if isinstance(v, str) else v)]]


class Frame(Model):
    """A stream's Active Context Frame: the episode in the making."""

    _brief = ("acf_id", "start_time", "step_count", "location_label", "entities", "events")

    acf_id: str
    stream: str
    start_time: Time
    end_time: Time
    step_count: int
    location_label: str | None
    locations: Items
    entities: Items
    events: Items
    note_ids: list[Id]
    surprise: float
    properties: Properties

    @property
    def id(self) -> str:
        """The same as `acf_id`."""
        return self.acf_id


class Episode(Model):
    """A frozen frame. You can also build one yourself, for `mem.episodes.store`."""

    _brief = (
        "episode_id",
        "start_time",
        "step_count",
        "location_label",
        "entities",
        "events",
        "boundary_reason",
    )

    episode_id: Id | None = None
    start_time: Time
    end_time: Time
    step_count: Count = 1
    location_label: Label | None = Field(default=None, description="Where most observations were made")
    boundary_reason: Label = "stored"
    source_acf_id: Id | None = None
    stream: Id = DEFAULT_STREAM
    locations: Items = Field(default_factory=list)
    entities: Items = Field(default_factory=list)
    events: Items = Field(default_factory=list)
    missing: Items = Field(default_factory=list, description="Entities that were expected, but not seen")
    note_ids: list[str] = Field(default_factory=list)
    surprise: Finite = Field(default=0.0, description="That of its most surprising observation")
    properties: Properties = Field(default_factory=dict)
    space: str | None = Field(default=None, description="Where a recall from several spaces found it")

    @property
    def id(self) -> str | None:
        """The same as `episode_id`."""
        return self.episode_id


class NewEpisode(Episode):
    model_config = ConfigDict(extra="forbid")

    entities: Items = Field(default_factory=list, max_length=MAX_ITEMS)
    events: Items = Field(default_factory=list, max_length=MAX_ITEMS)


class OfStream(Request):
    stream: Id = DEFAULT_STREAM


class ListEpisodes(Period):
    location: Label | None = None
    stream: Id | None = None
    order: Literal["oldest", "newest"] = "oldest"
    limit: Count | None = None
    offset: Count = 0
    overlap: bool = Field(default=False, description="Also those that reach into the period")


class Adjacent(Request):
    id: Id
    side: Literal["before", "after"]


GET_FRAME: Operation[OfStream, Frame | None] = Operation(
    "get_frame", "GET", "frame", OfStream, Frame | None, "read", "A stream's open frame"
)
FREEZE: Operation[OfStream, Episode | None] = Operation(
    "freeze", "POST", "freeze", OfStream, Episode | None, "write", "Freeze the open frame into an episode"
)
LIST_EPISODES: Operation[ListEpisodes, list[Episode]] = Operation(
    "list_episodes", "GET", "episodes", ListEpisodes, list[Episode], "read", "Episodes by start time"
)
STORE_EPISODE: Operation[NewEpisode, Episode] = Operation(
    "store_episode", "POST", "episodes", NewEpisode, Episode, "write", "Store an episode that you built"
)
GET_EPISODE: Operation[ById, Episode | None] = Operation(
    "get_episode", "GET", "episodes/{id}", ById, Episode | None, "read", "One episode"
)
COUNT_EPISODES: Operation[Nothing, int] = Operation(
    "count_episodes", "POST", "episodes/count", Nothing, int, "read", "How many episodes there are"
)
ADJACENT_EPISODE: Operation[Adjacent, Episode | None] = Operation(
    "adjacent_episode",
    "POST",
    "episodes/adjacent",
    Adjacent,
    Episode | None,
    "read",
    "The episode before or after one, in its stream",
)

_SHARED_LABELS = 4_096
_NUMBER = re.compile(r"\s*[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?\s*")


def _labelled(kind: type[Request]) -> Callable[[Any], Any]:
    """Accepts a bare label. A stream repeats its labels, so each is checked once and its object shared."""
    checked = lru_cache(_SHARED_LABELS)(lambda label: kind.model_validate({"label": label}))

    def from_label(value: Any) -> Any:
        label = value.get("label") if isinstance(value, dict) and len(value) == 1 else value
        if isinstance(label, str):
            return checked(label)
        if not isinstance(value, Mapping | kind):
            raise ValueError("must be a label, or a dict of fields")
        return value

    return from_label


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | dict) else [] if value is None else value


def state_text(value: Any) -> Any:
    value = plain(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value) if isinstance(value, int) and 2**53 < abs(value) < 10**308 else value


def is_long_integer(text: str) -> bool:
    """Whether it is a number such as a card's, of which a float would change the last digits."""
    return re.fullmatch(r"\s*[-+]?\d+\s*", text) is not None and abs(float(text)) >= 2**53


def reading_of(state: str | float) -> str | float:
    """Logs write numbers as text."""
    if isinstance(state, str) and _NUMBER.fullmatch(state) and math.isfinite(float(state)):
        return state if is_long_integer(state) else float(state)
    return state


def _reading(state: str | float, info: ValidationInfo) -> str | float:
    return state if not isinstance(state, str) or info.data.get("text_state") else reading_of(state)


def _or_default(default: str) -> Callable[[Any], Any]:
    return lambda value: default if value is None else value


class _Named(Request):
    model_config = ConfigDict(frozen=True)

    label: Label | None = None
    guid: Guid | None = None

    @model_validator(mode="after")
    def _has_a_name(self) -> Self:
        if self.label is None and self.guid is None:
            self._check_nameless()
        return self

    def _check_nameless(self) -> None:
        raise ValueError("needs a label or a guid")


class Place(_Named):
    pass


PlaceLike = Annotated[Place, BeforeValidator(_labelled(Place), json_schema_input_type=Place | Label)]
SpeltState = Annotated[
    Label | Finite, BeforeValidator(state_text, json_schema_input_type=Label | float | bool)
]
State = Annotated[SpeltState, AfterValidator(_reading)]
StreamName = Annotated[Id, BeforeValidator(_or_default(DEFAULT_STREAM))]


class Sighting(_Named):
    """One entity in an observation. With a category and no name, it is a detection."""

    category: Label | None = None
    # Above `state`, whose validator reads it.
    text_state: bool = Field(default=False, description="True keeps a state such as '1.10' as text")
    state: State | None = Field(default=None, description="A number is a reading, and makes no event")
    unit: Annotated[Label, Field(max_length=MAX_UNIT)] | None = Field(
        default=None, description="Of a reading, which is converted to its sensor's first unit"
    )
    state_class: StateClass | None = Field(default=None, description="What the sensor's readings mean")
    confidence: Share | None = None
    position: Annotated[list[Finite], Field(max_length=16), BeforeValidator(coordinates)] | None = None
    properties: Properties | None = None
    location: PlaceLike | None = Field(default=None, description="Where it is, if not where the observer is")
    track: Id | int | None = Field(default=None, description="A detector's short-lived hint, never identity")
    present: bool = Field(default=True, description="False means: I looked, and it is gone")

    @property
    def is_detection(self) -> bool:
        return self.label is None and self.guid is None

    def _check_nameless(self) -> None:
        if self.category is None:
            raise ValueError("needs a label or a guid, or else a category")
        if self.position is not None and not is_on_map(self.position):
            raise ValueError(f"a detection's position is [x, y] or [x, y, z], within {MAX_METRES:g} metres")
        if not self.present:
            raise ValueError("a detection can't be absent; give the observation a pose and a view instead")


class Happening(Request):
    """One event in an observation."""

    model_config = ConfigDict(frozen=True)

    label: Label
    event_type: Label = "event"


class Observation(Request):
    id: Id | None = Field(default=None, description="Applied once; also the id of the note that `text` makes")
    time: Time | None = None
    end_time: Time | None = None
    stream: StreamName = DEFAULT_STREAM
    location: PlaceLike | None = None
    entities: Annotated[
        list[
            Annotated[Sighting, BeforeValidator(_labelled(Sighting), json_schema_input_type=Sighting | Label)]
        ],
        Field(max_length=MAX_ITEMS),
        BeforeValidator(_listed),
    ] = Field(default_factory=list)
    events: Annotated[
        list[
            Annotated[
                Happening, BeforeValidator(_labelled(Happening), json_schema_input_type=Happening | Label)
            ]
        ],
        Field(max_length=MAX_ITEMS),
        BeforeValidator(_listed),
    ] = Field(default_factory=list)
    actor: Label | None = None
    text: Text | None = None
    vector: Vector | None = Field(default=None, description="Your own features of what was observed")
    embedder: Label | None = Field(default=None, description="The name of what made `vector`")
    properties: Properties | None = None
    auto_freeze: bool = Field(default=True, description="False disables every boundary")
    pose: PoseLike | None = Field(default=None, description="The observer's, in the map frame")
    view: View | None = Field(default=None, description="Says that `entities` is all that it saw there")
    caused_by: Label | None = Field(
        default=None, description="An earlier observation's id, or the name of an event or entity"
    )

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.view is not None:
            self.view.check_pose(self.pose)
        if not (
            self.location
            or self.entities
            or self.events
            or self.text
            or self.actor
            or self.vector
            or self.pose
            or self.view
        ):
            raise ValueError("the observation is empty; give a location, entities, events or text")
        start, end = self.time, self.end_time
        if start and end and (start.tzinfo is None) == (end.tzinfo is None) and end < start:
            raise ValueError("end_time is before time")
        return self


class Observations(
    RootModel[Annotated[Observation | list[Observation], one_or_list(Observation, "observation")]]
):
    """One observation, or a list that is committed whole."""

    model_config = ConfigDict(defer_build=True)


class StepResult(Model):
    """What one observation did."""

    frozen: Episode | None = Field(description="The episode that this step closed")
    surprise: float = Field(description="From 0 to 1")
    unexpected: list[str] = Field(description="Labels of what was surprising")
    events: list[str] = Field(description="Labels of the changes that graphmem noticed")
    note_id: str | None
    duplicate: bool = Field(description="Its id had been applied before, so nothing was written")
    step_id: str | None = Field(
        default=None, repr=False, description="Links an experience to this step's episode"
    )


class BatchResult(Model):
    """What a list of observations did."""

    observed: int
    duplicates: int
    frozen: int = Field(description="How many episodes it closed")
    step_id: str | None = Field(
        default=None, repr=False, description="Links an experience to the last step's episode"
    )


OBSERVE: Operation[Observations, StepResult | BatchResult] = Operation(
    "observe",
    "POST",
    "observations",
    Observations,
    StepResult | BatchResult,
    "write",
    "Report observations",
    Embeds.REQUEST,
)

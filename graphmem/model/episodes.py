"""Frames and episodes, and the operations on them."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from graphmem.model.base import Model, Request
from graphmem.model.operation import ById, Nothing, Operation
from graphmem.model.times import Time
from graphmem.model.values import DEFAULT_STREAM, MAX_ITEMS, Count, Finite, Guid, Id, Label, Properties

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

    @property
    def id(self) -> str | None:
        return self.episode_id


class NewEpisode(Episode):
    model_config = ConfigDict(extra="forbid")

    entities: Items = Field(default_factory=list, max_length=MAX_ITEMS)
    events: Items = Field(default_factory=list, max_length=MAX_ITEMS)


class OfStream(Request):
    stream: Id = DEFAULT_STREAM


class Period(Request):
    """From `since`, up to but not including `until`."""

    since: Time | None = None
    until: Time | None = None


class ListEpisodes(Period):
    location: Label | None = None
    stream: Id | None = None
    order: Literal["oldest", "newest"] = "oldest"
    limit: Count | None = None
    offset: Count = 0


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

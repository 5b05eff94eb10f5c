"""Request and result types of spatial memory (places, routes and what is near), and their operations."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from graphmem.core.geometry import MAX_METRES, Metres, Point, PoseLike
from graphmem.core.models import Model, Request
from graphmem.core.operation import Embeds, Nothing, Operation
from graphmem.core.times import Time
from graphmem.core.values import Count, Id, Label, Share

MAX_CORNERS, MAX_ROOMS, MAX_KEY_POSES = 10_000, 2_000, 100_000
# An embedder compares a name with those of this many kinds of thing.
MAX_KINDS = 2_000

Basis = Literal["last_seen", "usual", "alike", "missed", "none"]


class Located(Model):
    """An entity, and where it is believed to be."""

    _brief = ("label", "location", "position", "distance")

    label: str
    node_id: str
    category: str | None
    location: str | None
    position: list[float] | None = Field(description="None if it was detected without one")
    velocity: list[float] | None = Field(default=None, description="In metres a second, while it moves")
    distance: float | None = Field(description="In metres, from the point that was asked about")
    last_seen: datetime
    seen_from: list[float] | None = Field(description="The [x, y, yaw] from which it was last seen")

    @property
    def id(self) -> str:
        """The entity's `node_id`."""
        return self.node_id


class MappedPlace(Model):
    """A location that covers ground: an area that you defined, or a place on the travelled path."""

    _brief = ("label", "position", "visit_count")

    label: str
    node_id: str
    position: list[float] | None = Field(description="A point in its middle")
    polygon: list[list[float]] | None = Field(description="Of a defined area")
    z: list[float] | None = Field(description="The lowest and highest z of a defined area")
    visit_count: int

    @property
    def id(self) -> str:
        """The same as `node_id`."""
        return self.node_id


class Route(Model):
    """The shortest way from one point to another, along ways that were travelled."""

    places: list[str] = Field(description="The labels of the locations that it passes, in order")
    waypoints: list[list[float]] = Field(description="Positions at which an observer has stood")
    distance: float = Field(description="Its length in metres")


class Lead(Model):
    """A place in which to look for something."""

    _brief = ("label", "probability", "reason")

    label: str
    node_id: str
    probability: float = Field(description="That it is there, if it is in any known place")
    basis: Basis = Field(description="The kind of evidence; 'none' if there is none")
    reason: str
    position: list[float] | None = Field(description="Where it last lay there, else the place's middle")

    @property
    def id(self) -> str:
        """The place's `node_id`."""
        return self.node_id


class Corrected(Model):
    """What correcting poses did."""

    poses: int = Field(description="How many of the stored poses moved")
    farthest: float = Field(description="The most that one moved, in metres")
    merged: int = Field(description="How many instances turned out to be others")


def _corners(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _flat(corners: list[list[float]]) -> list[list[float]]:
    if len({len(corner) for corner in corners}) > 1:
        raise ValueError("has mixed dimensions; every corner must be [x, y]")
    if len(corners[0]) != 2:
        raise ValueError("has corners in three dimensions; give each as [x, y], and the heights as z")
    return corners


def _rising(heights: list[float]) -> list[float]:
    if heights[0] >= heights[1]:
        raise ValueError("must be [lowest, highest], and the first must be the smaller")
    return heights


Corners = Annotated[
    list[Point], Field(min_length=3, max_length=MAX_CORNERS), BeforeValidator(_corners), AfterValidator(_flat)
]
Heights = Annotated[
    list[Metres], Field(min_length=2, max_length=2), BeforeValidator(_corners), AfterValidator(_rising)
]


class DefinePlace(Request):
    label: Label
    polygon: Corners
    z: Heights | None = None


class DefineRooms(Request):
    rooms: list[Corners] = Field(min_length=1, max_length=MAX_ROOMS, description="Their outlines")
    doors: list[tuple[Count, Count]] = Field(
        default_factory=list, max_length=10 * MAX_ROOMS, description="Pairs of indices of `rooms`"
    )
    z: Heights | None = None

    @model_validator(mode="after")
    def _doors_join_rooms(self) -> Self:
        if any(a == b or max(a, b) >= len(self.rooms) for a, b in self.doors):
            raise ValueError("a door must join two of the rooms, by their indices")
        return self


class KeyPose(Request):
    """Where an observer really was."""

    model_config = ConfigDict(extra="ignore")

    time: Time
    pose: PoseLike

    @model_validator(mode="after")
    def _has_a_yaw(self) -> Self:
        if self.pose.yaw is None:
            raise ValueError("needs the pose's yaw, to turn what was seen from it")
        return self


class CorrectPoses(Request):
    trajectory: list[KeyPose] = Field(min_length=1, max_length=MAX_KEY_POSES)
    stream: Id | None = Field(default=None, description="By default the one that has poses in that period")


class RenamePlace(Request):
    place: Label
    label: Label


class MergePlaces(Request):
    keep: Label
    other: Label


class AtPoint(Request):
    point: Point


class Instances(Request):
    category: Label | None = None


class Near(AtPoint):
    radius: float | None = Field(default=None, ge=0, le=4 * MAX_METRES, allow_inf_nan=False)
    category: Label | None = None
    at: Time | None = None
    limit: Count | None = None


class FindRoute(Request):
    start: Label | Point = Field(description="A point, or the name of a location or an entity")
    end: Label | Point


class Search(Request):
    name: Label
    start: Label | Point | None = Field(default=None, description="A location or a point to set out from")
    at: Time | None = None
    limit: Count | None = None
    likeness: dict[Label, Share] | None = Field(
        default=None, max_length=MAX_KINDS, description="An embedder's, of the name to each kind of thing"
    )


SEARCH: Operation[Search, list[Lead]] = Operation(
    "search", "POST", "search", Search, list[Lead], "read", "Where to look for something", Embeds.NAME
)
LIST_KINDS: Operation[Nothing, list[str]] = Operation(
    "list_kinds",
    "POST",
    "search/kinds",
    Nothing,
    list[str],
    "read",
    "The kinds of thing that have a place",
)
NEAR: Operation[Near, list[Located]] = Operation(
    "near", "GET", "near", Near, list[Located], "read", "What is near a point, nearest first"
)
INSTANCES: Operation[Instances, list[Located]] = Operation(
    "instances", "GET", "instances", Instances, list[Located], "read", "The objects that are believed present"
)
PLACE_AT: Operation[AtPoint, MappedPlace | None] = Operation(
    "place_at", "GET", "place", AtPoint, MappedPlace | None, "read", "The location at a point"
)
ROUTE: Operation[FindRoute, Route] = Operation(
    "route", "POST", "route", FindRoute, Route, "read", "The shortest travelled way"
)
LIST_PLACES: Operation[Nothing, list[MappedPlace]] = Operation(
    "list_places", "GET", "places", Nothing, list[MappedPlace], "read", "The locations on the map"
)
DEFINE_PLACE: Operation[DefinePlace, MappedPlace] = Operation(
    "define_place", "POST", "places", DefinePlace, MappedPlace, "write", "Name an area, for the past too"
)
DEFINE_ROOMS: Operation[DefineRooms, list[MappedPlace]] = Operation(
    "define_rooms", "POST", "places/rooms", DefineRooms, list[MappedPlace], "write", "Take rooms from a plan"
)
CORRECT_POSES: Operation[CorrectPoses, Corrected] = Operation(
    "correct_poses", "POST", "poses/correct", CorrectPoses, Corrected, "write", "Correct past poses"
)
RENAME_PLACE: Operation[RenamePlace, MappedPlace] = Operation(
    "rename_place", "POST", "places/rename", RenamePlace, MappedPlace, "write", "Rename a place"
)
MERGE_PLACES: Operation[MergePlaces, MappedPlace] = Operation(
    "merge_places", "POST", "places/merge", MergePlaces, MappedPlace, "write", "Make two places one"
)

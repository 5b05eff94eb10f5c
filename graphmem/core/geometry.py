"""Validated points, poses and fields of view. They are in one map frame, in metres and radians."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BeforeValidator, Field, model_validator

from graphmem.core.models import Request
from graphmem.core.values import Finite, plain

# Further than this from the origin, a number is no position on a map.
MAX_METRES = 1e9
MAX_RANGE, MAX_VIEW_CORNERS = 10_000, 1_000

Metres = Annotated[float, Field(ge=-MAX_METRES, le=MAX_METRES, allow_inf_nan=False)]
PointLike: TypeAlias = ArrayLike | Mapping[str, float]


def coordinates(value: Any) -> Any:
    """A dict of x, y and maybe z, or an array, as a list."""
    if isinstance(value, dict) and value.keys() in ({"x", "y"}, {"x", "y", "z"}):
        value = [value[axis] for axis in sorted(value)]
    value = value.tolist() if hasattr(value, "tolist") else value
    for number in value if isinstance(value, list | tuple) else ():
        if isinstance(number, float) and not math.isfinite(number):
            raise ValueError(f"holds {number}, but a position must be finite")
    return list(value) if type(value) is list and all(type(n) is float for n in value) else plain(value)


def _point(value: Any) -> Any:
    value = coordinates(value)
    if not isinstance(value, list) or len(value) not in (2, 3):
        raise ValueError("must be a point in two or three dimensions: [x, y] or [x, y, z]")
    return value


Point = Annotated[list[Metres], Field(min_length=2, max_length=3), BeforeValidator(_point)]


def is_on_map(position: Sequence[float]) -> bool:
    """A labelled sighting's position may be any numbers."""
    return len(position) in (2, 3) and max(map(abs, position)) <= MAX_METRES


def separation(a: Sequence[float], b: Sequence[float]) -> float:
    """Their distance in the dimensions that both have."""
    return math.dist(a[: len(b)], b[: len(a)])


class ObserverPose(Request):
    x: Metres
    y: Metres
    z: Metres | None = None
    yaw: Finite | None = Field(default=None, description="Anticlockwise from the x axis")


def _pose(value: Any) -> Any:
    if isinstance(value, Mapping | ObserverPose):
        return value
    numbers = coordinates(value)
    if not isinstance(numbers, list) or len(numbers) != 3:
        raise ValueError("must be [x, y, yaw], or a dict of x, y, z and yaw")
    return dict(zip(("x", "y", "yaw"), numbers, strict=True))


PoseLike = Annotated[
    ObserverPose, BeforeValidator(_pose, json_schema_input_type=ObserverPose | tuple[Metres, Metres, Finite])
]


def _corner(value: Any) -> Any:
    value = coordinates(value)
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError("must be [x, y]")
    return value


class View(Request):
    """Where a sensor detects things: a sector about the observer's heading, or a polygon in the map frame."""

    range: float | None = Field(default=None, gt=0, le=MAX_RANGE, allow_inf_nan=False)
    # The bound lets 6.2832 pass, and catches degrees.
    fov: float = Field(
        default=math.tau, gt=0, le=6.3, description="Its whole width in radians, about the yaw"
    )
    polygon: list[Annotated[list[Metres], BeforeValidator(_corner)]] | None = Field(
        default=None, min_length=3, max_length=MAX_VIEW_CORNERS, description="Its corners, each [x, y]"
    )

    @model_validator(mode="before")
    @classmethod
    def _from_corners(cls, value: Any) -> Any:
        value = value.tolist() if hasattr(value, "tolist") else value
        return {"polygon": value} if isinstance(value, list | tuple) else value

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if (self.range is None) == (self.polygon is None):
            raise ValueError("needs either a range or a polygon")
        if self.polygon is not None and np.linalg.matrix_rank(np.array(self.polygon) - self.polygon[0]) < 2:
            raise ValueError("has no area: its polygon's corners lie on one line")
        return self

    def check_pose(self, pose: ObserverPose | None) -> None:
        if self.polygon is None and (pose is None or (pose.yaw is None and self.fov < math.tau)):
            raise ValueError("a view needs the pose that it is from, with a yaw")

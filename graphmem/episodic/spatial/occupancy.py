"""Reads a ROS occupancy grid: a YAML file and the image that it names. It needs the extra `maps`."""

import codecs
import math
import os
from pathlib import Path, PureWindowsPath
from typing import Annotated, Literal, NamedTuple

import numpy as np
import yaml
from PIL import Image
from pydantic import BaseModel, Field, ValidationError

from graphmem.core.arrays import Floats, Mask
from graphmem.core.errors import InvalidInput
from graphmem.core.geometry import Metres
from graphmem.core.validation import describe_problems
from graphmem.core.values import Share

MAX_YAML_BYTES, MAX_CELLS = 65_536, 64_000_000
# The grey in which map savers draw unknown ground. Nav2's own `free_thresh` of 0.25 would take it for floor.
UNKNOWN_GREY = 205


class _Description(BaseModel):
    image: str
    resolution: float = Field(ge=0.001, le=10)
    origin: Annotated[list[Metres], Field(min_length=2, max_length=3)]
    negate: bool = False
    free_thresh: Share = 0.196
    mode: Literal["trinary", "scale", "raw"] = "trinary"


class Grid(NamedTuple):
    """`free[row, column]` says whether a cell is floor. Rows go up the map, from the corner at `origin`."""

    free: Mask
    resolution: float
    origin: tuple[float, float, float]

    def to_map(self, cells: Floats) -> Floats:
        """The points in the map frame of rows of (column, row), which are whole at a cell's middle."""
        x, y, yaw = self.origin
        turn = np.array([[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]])
        points: Floats = (cells + 0.5) * self.resolution @ turn + (x, y)
        return points


def read_grid(path: Path) -> Grid:
    described = _read_description(path)
    # A map that was copied from the robot may still name its image by the path that it had there.
    named = [path.parent / described.image, path.parent / PureWindowsPath(described.image).name]
    source = next(filter(os.path.isfile, named), None)
    if source is None:
        raise InvalidInput(f"{path} names the image {described.image!r:.200}, which isn't there")
    try:
        with Image.open(source) as image:
            if image.width * image.height > MAX_CELLS:
                raise InvalidInput(
                    f"{source} has more than {MAX_CELLS:,} cells; save it at a coarser resolution"
                )
            is_deep = image.mode.startswith("I")
            grey = (np.asarray(image) >> 8).astype(np.uint8) if is_deep else np.asarray(image.convert("L"))
            shown = np.asarray(image.convert("LA"))[..., 1] == 255 if image.has_transparency_data else True
    except InvalidInput:
        raise
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InvalidInput(f"{source} can't be read as an image: {error}") from None
    greys = np.arange(256)
    occupancy = greys / 100 if described.mode == "raw" else (greys if described.negate else 255 - greys) / 255
    is_free = (occupancy < described.free_thresh) & (greys != UNKNOWN_GREY)
    x, y, yaw = [*described.origin, 0.0][:3]
    return Grid((is_free[grey] & shown)[::-1], described.resolution, (x, y, yaw))


def _read_description(path: Path) -> _Description:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_YAML_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"{path} can't be read: {error.strerror}") from None
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_wide else "utf-8-sig", "replace").replace("\t", " ")
    advice = "give the YAML file that names a map's image, resolution and origin"
    try:
        fields = yaml.safe_load(text) if len(data) <= MAX_YAML_BYTES else None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InvalidInput(f"{path} isn't YAML ({' '.join(str(error).split()):.200}); {advice}") from None
    if not isinstance(fields, dict):
        raise InvalidInput(f"{path} doesn't describe a map; {advice}")
    try:
        return _Description.model_validate(fields)
    except ValidationError as error:
        raise InvalidInput(f"{path}: {describe_problems(error.errors())}") from None

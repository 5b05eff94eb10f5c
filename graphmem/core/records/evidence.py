"""What is kept of a detector's frames, so that objects can be worked out anew."""

from msgspec import Struct

from graphmem.core.records.things import Pose


class Glimpse(Struct, array_like=True, omit_defaults=True, frozen=True, gc=False):
    """The mean of `count` detections of one object, as they were reported, and the pose at `time`."""

    time: int
    until: int
    count: int
    position: list[float]
    pose: Pose | None
    # What the tracker added to its frames' positions, because the pose seemed to be off by that.
    shift: tuple[float, float] | None = None


class Look(Struct, array_like=True, omit_defaults=True, gc=False):
    """`count` frames from one pose that listed all that was in a sector, or in a polygon."""

    time: int
    until: int
    count: int
    pose: Pose | None
    range: float
    fov: float
    polygon: tuple[tuple[float, float], ...] | None = None
    shift: tuple[float, float] | None = None


class Revision(Struct, array_like=True, gc=False):
    """The sightings of `source` from `since` until before `until`, or all of them, were of `target`."""

    number: int
    source: int
    target: int
    since: int
    until: int
    is_whole: bool = False

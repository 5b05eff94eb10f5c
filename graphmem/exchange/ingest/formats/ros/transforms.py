"""The tree of coordinate frames that a bag's `tf` messages describe, at any time."""

from array import array
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from graphmem.core.arrays import Floats, Ints, Mask
from graphmem.core.times import SECOND

# A transform holds for this long before its first message and after its last.
TOLERANCE = SECOND


class Motion(NamedTuple):
    """A rigid transform for each of some times, and whether it is known then."""

    rotation: Any
    shift: Floats
    known: Mask

    def then(self, outer: "Motion") -> "Motion":
        shift = outer.rotation.apply(self.shift) + outer.shift
        return Motion(outer.rotation * self.rotation, shift, self.known & outer.known)

    def inverse(self) -> "Motion":
        back = self.rotation.inv()
        return Motion(back, -back.apply(self.shift), self.known)


class Samples:
    """The poses of one frame in another, by time."""

    def __init__(self) -> None:
        self.times, self._numbers = array("q"), array("d")

    def add(self, time: int, point: Any, turn: Any) -> None:
        self.times.append(time)
        self._numbers.extend((point.x, point.y, point.z, turn.x, turn.y, turn.z, turn.w))

    def at(self, times: Ints) -> Motion:
        """Interpolated. A pose that isn't finite, or has no rotation, is left out."""
        rows = np.array(self._numbers).reshape(-1, 7)
        sound = np.isfinite(rows).all(axis=1) & rows[:, 3:].any(axis=1)
        stamps, firsts = np.unique(np.array(self.times)[sound], return_index=True)
        rows = rows[sound][firsts]
        if len(rows) < 2:
            row = np.tile(rows[0] if len(rows) else [0, 0, 0, 0, 0, 0, 1.0], (len(times), 1))
            return Motion(Rotation.from_quat(row[:, 3:]), row[:, :3], np.full(len(times), bool(len(rows))))
        within = times.clip(stamps[0], stamps[-1])
        since, keys = within - stamps[0], stamps - stamps[0]
        shift = np.stack([np.interp(since, keys, column) for column in rows[:, :3].T], axis=1)
        return Motion(
            Slerp(keys, Rotation.from_quat(rows[:, 3:]))(since), shift, abs(times - within) <= TOLERANCE
        )


class Frames:
    def __init__(self) -> None:
        # By child frame: its parent, and its poses there.
        self.links: dict[str, tuple[str, Samples]] = {}

    def add(self, time: int, stamped: Any, *, static: bool) -> None:
        child, parent = stamped.child_frame_id.lstrip("/"), stamped.header.frame_id.lstrip("/")
        if static or child not in self.links:
            self.links[child] = parent, Samples()
        if self.links[child][0] != parent:
            raise LookupError(f"the frame {child!r} has two parents, {self.links[child][0]!r} and {parent!r}")
        self.links[child][1].add(time, stamped.transform.translation, stamped.transform.rotation)

    def ancestry(self, frame: str) -> list[str]:
        """The frame, its parent, and so on."""
        chain = [frame]
        while chain[-1] in self.links and self.links[chain[-1]][0] not in chain:
            chain.append(self.links[chain[-1]][0])
        return chain

    def between(self, source: str, target: str, times: Ints) -> Motion:
        """What takes coordinates in `source` to `target`."""
        up, down = self.ancestry(source), self.ancestry(target)
        common = next((frame for frame in up if frame in down), None)
        if common is None:
            raise LookupError(
                f"the transform from the frame {source!r} to {target!r} is missing. Record /tf and "
                f"/tf_static, or take another frame for the map, as with --frame {up[-1]}"
            )
        motion = Motion(
            Rotation.identity(len(times)), np.zeros((len(times), 3)), np.ones(len(times), np.bool_)
        )
        for frame in up[: up.index(common)]:
            motion = motion.then(self.links[frame][1].at(times))
        for frame in reversed(down[: down.index(common)]):
            motion = motion.then(self.links[frame][1].at(times).inverse())
        return motion

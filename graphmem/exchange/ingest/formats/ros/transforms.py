"""The tree of coordinate frames that a bag's `tf` messages describe, at any time."""

from array import array
from bisect import bisect_right
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from graphmem.core.arrays import Floats, Ints, Mask
from graphmem.core.times import EARLIEST, LATEST, SECOND

# A transform holds for this long before its first message and after its last.
TOLERANCE = SECOND
# A frame that changes its parent more often than this has two at once.
MAX_PARENTS = 1_000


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
    """The poses of one frame in another, by time. If it `holds`, none are sent while it stands still."""

    def __init__(self) -> None:
        self.times, self._numbers = array("q"), array("d")
        self.holds = False

    def add(self, time: int, point: Any, turn: Any) -> None:
        self.times.append(time)
        self._numbers.extend((point.x, point.y, point.z, turn.x, turn.y, turn.z, turn.w))

    def lacks_orientation(self) -> bool:
        return not np.array(self._numbers).reshape(-1, 7)[:, 3:].any()

    def at(self, times: Ints) -> Motion:
        """Interpolates the poses. One that isn't finite, or has no rotation, is left out."""
        rows = np.array(self._numbers).reshape(-1, 7)
        sound = np.isfinite(rows).all(axis=1) & rows[:, 3:].any(axis=1)
        stamps, firsts = np.unique(np.array(self.times)[sound], return_index=True)
        rows = rows[sound][firsts]
        if len(rows) < 2:
            row = np.tile(rows[0] if len(rows) else [0, 0, 0, 0, 0, 0, 1.0], (len(times), 1))
            return Motion(Rotation.from_quat(row[:, 3:]), row[:, :3], np.full(len(times), bool(len(rows))))
        if self.holds:
            # It stood where it was until shortly before the next pose.
            pauses = np.flatnonzero(np.diff(stamps) > 2 * TOLERANCE)
            stamps = np.insert(stamps, pauses + 1, stamps[pauses + 1] - TOLERANCE)
            rows = np.insert(rows, pauses + 1, rows[pauses], axis=0)
        within = times.clip(stamps[0], stamps[-1])
        since, keys = within - stamps[0], stamps - stamps[0]
        shift = np.stack([np.interp(since, keys, column) for column in rows[:, :3].T], axis=1)
        known = (abs(times - within) <= TOLERANCE) | (self.holds & (times > within))
        return Motion(Slerp(keys, Rotation.from_quat(rows[:, 3:]))(since), shift, known)


class Link(NamedTuple):
    """A frame's parent from a time on, and its poses there."""

    since: int
    parent: str
    samples: Samples


class Frames:
    """The tree of frames over time. A frame may change its parent, as an object does that is picked up."""

    def __init__(self) -> None:
        self._links: dict[str, list[Link]] = {}

    def __contains__(self, frame: str) -> bool:
        return frame in self._links

    def add(self, time: int, stamped: Any, *, static: bool) -> None:
        child, parent = stamped.child_frame_id.lstrip("/"), stamped.header.frame_id.lstrip("/")
        if static or child not in self._links:
            self._links[child] = [Link(EARLIEST, parent, Samples())]
        links = self._links[child]
        if links[-1].parent != parent:
            links.append(Link(max(time, links[-1].since), parent, Samples()))
        links[-1].samples.add(time, stamped.transform.translation, stamped.transform.rotation)

    def add_missing(self, child: str, parent: str, samples: Samples) -> None:
        self._links.setdefault(child, [Link(EARLIEST, parent, samples)])

    def stamps_of(self, frame: str) -> set[int]:
        """The times of the nearest transform above the frame that isn't static."""
        every = (
            {t for link in self._links[each] for t in link.samples.times}
            for each in self._ancestry(frame, LATEST)[:-1]
        )
        return next((stamps for stamps in every if len(stamps) > 1), set())

    def odometry(self, body: str, target: str) -> Samples | None:
        """The transform by which a localiser puts the odometry's frame on the map, if there is one."""
        chain = self._ancestry(body, LATEST)
        below = chain[: chain.index(target)] if target in chain else []
        moving = [link for frame in below if len((link := self._link(frame, LATEST)).samples.times) > 1]
        return moving[-1].samples if len(moving) > 1 and moving[-1].parent == target else None

    def between(self, source: str, target: str, times: Ints) -> Motion:
        """What takes coordinates in `source` to `target`."""
        eras = np.searchsorted(self._changes([source, target]), times, side="right")
        turns, shift = np.tile([0, 0, 0, 1.0], (len(times), 1)), np.zeros((len(times), 3))
        known, is_joined = np.zeros(len(times), np.bool_), False
        for rows in (eras == era for era in np.unique(eras)):
            if motion := self._in_era(source, target, times[rows]):
                if rows.all():
                    return motion
                turns[rows], shift[rows], known[rows] = motion.rotation.as_quat(), *motion[1:]
                is_joined = True
        if not is_joined:
            raise LookupError(
                f"the transform from the frame {source!r} to {target!r} is missing. Record /tf and "
                "/tf_static, or take another frame for the map, as with "
                f"--frame {self._ancestry(source, LATEST)[-1]}"
            )
        return Motion(Rotation.from_quat(turns), shift, known)

    def _changes(self, frames: list[str]) -> list[int]:
        """The times at which these frames, or any that was ever above them, changed their parent."""
        for frame in frames:
            links = self._links.get(frame, [])
            if len(links) > MAX_PARENTS:
                raise LookupError(
                    f"the frame {frame!r} has two parents, {links[0].parent!r} and {links[1].parent!r}"
                )
            frames += {link.parent for link in links} - set(frames)
        return sorted({link.since for frame in frames for link in self._links.get(frame, [])})

    def _link(self, frame: str, time: int) -> Link:
        links = self._links[frame]
        return links[bisect_right(links, time, key=lambda link: link.since) - 1]

    def _ancestry(self, frame: str, time: int) -> list[str]:
        """The frame, its parent, and so on."""
        chain = [frame]
        while chain[-1] in self._links and (parent := self._link(chain[-1], time).parent) not in chain:
            chain.append(parent)
        return chain

    def _in_era(self, source: str, target: str, times: Ints) -> Motion | None:
        """As `between`, for times among which no frame changes its parent. None if nothing joins the two."""
        time = times.item(0)
        up, down = self._ancestry(source, time), self._ancestry(target, time)
        if (common := next((frame for frame in up if frame in down), None)) is None:
            return None
        motion = Motion(
            Rotation.identity(len(times)), np.zeros((len(times), 3)), np.ones(len(times), np.bool_)
        )
        for frame in up[: up.index(common)]:
            motion = motion.then(self._link(frame, time).samples.at(times))
        for frame in reversed(down[: down.index(common)]):
            motion = motion.then(self._link(frame, time).samples.at(times).inverse())
        return motion

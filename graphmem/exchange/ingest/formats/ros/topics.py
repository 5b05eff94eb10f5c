"""Which of a bag's topics are read, and to which robot each belongs."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from graphmem.exchange.ingest.formats.ros import messages

# These hold poses that the robot was given or means to have, not ones that it had.
_NOT_THE_ROBOTS = re.compile("goal|initial|target|setpoint|plan")
_MAPPABLE = {"pose": messages.POSES, "entities": messages.DETECTIONS}


class Robot(NamedTuple):
    """One robot's `topics`, by what they give. `name` is its namespace if the bag has several robots."""

    name: str
    topics: dict[str, list[str]]
    other_poses: list[str]


def robots_in(types: Mapping[str, str], mapping: Mapping[str, list[str]]) -> list[Robot]:
    """Finds the robots in a bag. `types` has each topic's type, and `mapping` the caller's choices."""
    listed = ", ".join(f"{topic} ({kind})" for topic, kind in sorted(types.items()))
    for field, topics in mapping.items():
        if wrong := [topic for topic in topics if types.get(topic) not in _MAPPABLE.get(field, ())]:
            raise LookupError(
                f"--map {field}={wrong[0]}: in a bag, map pose or entities to one of {listed:.1000}"
            )
    names = _namespaces(types)
    owners = {topic: _owner(topic, names) for topic in types}
    chosen = {owners[topic] for topics in mapping.values() for topic in topics} - {""}
    if "pose" in mapping and len(chosen) > 1:
        raise LookupError(f"--map names topics of several robots: {', '.join(sorted(chosen))}")
    names = sorted(chosen) or names
    robots = []
    for name in names or [""]:
        # What lies outside every namespace is shared if it is tf, and else can't be given to one of several.
        own = {
            topic: kind
            for topic, kind in types.items()
            if owners[topic] == name
            or (not owners[topic] and (len(names) == 1 or kind in messages.TRANSFORMS))
        }
        robots.append(
            _robot(name, own, {field: [t for t in topics if t in own] for field, topics in mapping.items()})
        )
    if not any(robot.topics for robot in robots):
        raise LookupError(f"it has no poses, transforms or detections, only {listed:.1000}")
    return robots


def _namespaces(types: Mapping[str, str]) -> list[str]:
    """The robots' namespaces, if there are several: those with tf, else those with poses and detections."""

    def having(kinds: tuple[str, ...]) -> set[str]:
        return {
            topic.strip("/").partition("/")[0]
            for topic, kind in types.items()
            if kind in kinds and "/" in topic.strip("/")
        }

    with_tf = {
        topic.strip("/").rpartition("/")[0] for topic, kind in types.items() if kind in messages.TRANSFORMS
    } - {""}
    found = with_tf if len(with_tf) > 1 else having(messages.POSES) & having(messages.DETECTIONS)
    return sorted(found) if len(found) > 1 else []


def _owner(topic: str, names: list[str]) -> str:
    return max((name for name in names if topic.lstrip("/").startswith(f"{name}/")), key=len, default="")


def _robot(name: str, types: Mapping[str, str], mapping: Mapping[str, list[str]]) -> Robot:
    def of(*kinds: str) -> list[str]:
        return sorted(topic for topic, kind in types.items() if kind in kinds)

    def had(topics: list[str]) -> list[str]:
        return [topic for topic in topics if not _NOT_THE_ROBOTS.search(topic.removeprefix(f"/{name}"))]

    poses = mapping.get("pose") or sorted(
        had(of(*messages.POSES)), key=lambda t: (messages.POSES.index(types[t]), len(t), t)
    )
    chosen = {
        "pose": poses[:1],
        # Boxes in the image are mostly the same objects over again.
        "entities": mapping.get("entities") or next(filter(None, map(of, messages.DETECTIONS)), []),
        "transforms": of(*messages.TRANSFORMS),
        "corrections": had(of(messages.PATH)),
    }
    return Robot(name, {field: topics for field, topics in chosen.items() if topics}, poses[1:])

"""Trails: the path through the graph by which a cue reached a result."""

from typing import NamedTuple


class Link(NamedTuple):
    """One step of a path, to `node`."""

    way: int
    node: int
    # Set where the step is no edge, but a name that stands in the texts of both notes.
    shared_name: str | None = None


class Trail(NamedTuple):
    start: int
    links: list[Link]
    strength: float
    # What in the cue found the start, as words for the explanation, unless the cue named it.
    matched: str | None = None

    @property
    def nodes(self) -> list[int]:
        return [self.start, *(link.node for link in self.links)]

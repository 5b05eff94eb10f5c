"""Emptying a space."""

from graphmem.model.operation import Nothing
from graphmem.model.upkeep import ERASE
from graphmem.space.access import Space, handles


@handles(ERASE)
def erase(space: Space, request: Nothing) -> None:
    space.erase()

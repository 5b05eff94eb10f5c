"""Emptying a space."""

from graphmem.core.operation import Nothing
from graphmem.engine.transactions.access import Space


def erase(space: Space, request: Nothing) -> None:
    space.erase()

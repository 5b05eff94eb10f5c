"""How files reach a space, and how they report their progress."""

from collections.abc import Callable
from typing import Protocol

from graphmem.model.operation import Operation, Q, R

# How much is done, and of how much.
Progress = Callable[[int, int], None]


class Send(Protocol):
    def __call__(self, operation: Operation[Q, R], request: Q) -> R: ...


def unwatched(done: int, total: int) -> None:
    pass

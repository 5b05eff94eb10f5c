"""The progress callback of ingest, export and import."""

from collections.abc import Callable

# How much is done, and of how much.
Progress = Callable[[int, int], None]


def unwatched(done: int, total: int) -> None:
    pass

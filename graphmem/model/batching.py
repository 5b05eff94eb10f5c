"""Batches of a size that suits any store, and a server's limits."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

BATCH_ITEMS = 1_000
BATCH_CHARACTERS = 2_000_000


def in_batches(items: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    room = BATCH_CHARACTERS
    for item in items:
        needed = size(item)
        if len(batch) >= BATCH_ITEMS or (batch and needed > room):
            yield batch
            batch, room = [], BATCH_CHARACTERS
        batch.append(item)
        room -= needed
    if batch:
        yield batch

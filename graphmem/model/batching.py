"""Batches of a size that suits any store, and a server's limits."""

from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, TypeVar

from pydantic import Discriminator, Field, GetPydanticSchema, Tag

from graphmem.model.values import MAX_BATCH

T = TypeVar("T")

BATCH_ITEMS = 1_000
BATCH_CHARACTERS = 2_000_000


def one_or_list(kind: Any, noun: str) -> GetPydanticSchema:
    """Annotates `kind | list[kind]`, so that an error speaks only of the form that was sent."""
    either: Any = Annotated[
        Annotated[kind, Tag(noun)] | Annotated[list[kind], Field(max_length=MAX_BATCH), Tag(f"{noun}s")],
        Discriminator(lambda body: f"{noun}s" if isinstance(body, list) else noun),
    ]
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(either))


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

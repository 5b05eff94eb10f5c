"""Batching: many items, validated before the first is sent, in sizes that suit any store or server."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import chain
from typing import Annotated, Any, TypeVar

from pydantic import Discriminator, Field, GetPydanticSchema, Tag

from graphmem.core.errors import Error, InvalidInput
from graphmem.core.models import Model
from graphmem.core.values import MAX_BATCH

M = TypeVar("M", bound=Model)
R = TypeVar("R")
T = TypeVar("T")

BATCH_ITEMS = 1_000
BATCH_CHARACTERS = 2_000_000
# Items past this much JSON wait in a temporary file.
HELD_BYTES = 2_000_000


def one_or_list(kind: Any, noun: str) -> GetPydanticSchema:
    """Annotates `kind | list[kind]`, so that an error speaks only of the form that was sent."""
    either: Any = Annotated[
        Annotated[kind, Tag(noun)]
        | Annotated[list[kind], Field(max_length=MAX_BATCH, fail_fast=True), Tag(f"{noun}s")],
        Discriminator(lambda body: f"{noun}s" if isinstance(body, list) else noun),
    ]
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(either))


def in_chunks(
    items: Iterable[Any],
    kind: type[M],
    send: Callable[[list[M]], R],
    tidy: Callable[[Any], Any] | None = None,
) -> list[R]:
    """An error from `send` says how many items were committed before it."""
    if isinstance(items, str | bytes | Mapping | Model) or not isinstance(items, Iterable):
        raise InvalidInput(f"expected a list of dicts, not a {type(items).__name__}")
    results, committed = [], 0
    items = map(tidy, items) if tidy else items
    with ExitStack() as files:
        for sized in in_batches(_checked(items, kind, files), lambda pair: pair[1]):
            chunk = [item for item, _ in sized]
            try:
                results.append(send(chunk))
            except Error as error:
                error.details["committed"] = committed
                if committed:
                    error.args = (f"{error}; the first {committed} items were committed",)
                raise
            committed += len(chunk)
    return results


def in_batches(
    items: Iterable[T], size: Callable[[T], int], weight: Callable[[T], float] = lambda _: 1
) -> Iterator[list[T]]:
    """`size` is in characters, and `weight` says for how many items one counts."""
    batch: list[T] = []
    room, count = BATCH_CHARACTERS, 0.0
    for item in items:
        needed = size(item)
        if count >= BATCH_ITEMS or (batch and needed > room):
            yield batch
            batch, room, count = [], BATCH_CHARACTERS, 0.0
        batch.append(item)
        room -= needed
        count += weight(item)
    if batch:
        yield batch


def _checked(items: Iterable[Any], kind: type[M], files: ExitStack) -> Iterator[tuple[M, int]]:
    held: list[tuple[M, int]] = []
    spool, size = None, 0
    for position, item in enumerate(items):
        try:
            checked = kind._parse(item)
        except InvalidInput as error:
            raise InvalidInput(f"item {position}: {error}; nothing was written", item=position) from None
        line = kind.__pydantic_serializer__.to_json(checked, exclude_unset=True)
        size += len(line)
        if size <= HELD_BYTES:
            held.append((checked, len(line)))
        else:
            spool = spool or files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            spool.write(line + b"\n")
    if spool is None:
        return iter(held)
    spool.seek(0)
    return chain(held, ((kind.model_validate_json(line), len(line)) for line in spool))

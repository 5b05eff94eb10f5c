"""A long batch is checked whole, and only then committed in chunks."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import chain
from typing import Any, TypeVar

from graphmem.model.base import Model
from graphmem.model.batching import in_batches
from graphmem.model.errors import Error, InvalidInput

M = TypeVar("M", bound=Model)
R = TypeVar("R")

# Items past this much JSON wait in a temporary file.
HELD_BYTES = 2_000_000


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

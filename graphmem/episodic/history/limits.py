"""The limit on how many rows one answer about history may have."""

from collections.abc import Iterable
from itertools import islice
from typing import TypeVar

from graphmem.core.errors import InvalidInput

MAX_ROWS = 500_000

T = TypeVar("T")


def check_size(count: int, noun: str, remedy: str) -> None:
    if count > MAX_ROWS:
        raise InvalidInput(
            f"the answer would have more than {MAX_ROWS:,} {noun}; {remedy}",
            limit="answer_rows",
            maximum=MAX_ROWS,
        )


def at_most(rows: Iterable[T], noun: str, remedy: str) -> list[T]:
    found = list(islice(rows, MAX_ROWS + 1))
    check_size(len(found), noun, remedy)
    return found

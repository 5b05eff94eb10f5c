"""Streaming JSON parser: JSON Lines and JSON arrays, one object at a time."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from graphmem.exchange.ingest.source import MAX_ROW_CHARACTERS, PIECE_CHARACTERS, BadRow, Row, Source

SNIFFED_LINES = 50

_REMARK = re.compile(r"\s*(//|#|```|$)")
_BETWEEN_OBJECTS = re.compile(r"(?:[\s,\ufeff]+|(?://|#|```)[^\n]*\n)*")
_WRAPPER = re.compile(r'\{\s*"(observations|records|rows|data)"\s*:\s*(?=\[)')
_MINIMAL_STATE = frozenset(["state", "last_changed", "last_updated"])
_OPENING = re.compile(r'\{|\[\s*([\[\]{"]|$)')


def is_json(source: Source) -> bool:
    head = _head(source)
    # A log that was cut at its start opens with the tail of an object.
    return bool(head) and (bool(_OPENING.match(head[0])) or any(_is_object(line) for line in head[1:3]))


def json_rows(source: Source, *, unwrap: bool = True) -> Iterator[Row | BadRow]:
    """With `unwrap`, an object that opens with a list such as "records" gives that list, however long."""
    return _Document(source, unwrap).rows() if _spans_lines(_head(source)) else json_lines(source)


def holds_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _spans_lines(head: list[str]) -> bool:
    first, second, *_ = *head, "", ""
    goes_on = first.endswith(("[", "{")) or (first.endswith(",") and second.startswith('"'))
    opens = first.startswith("{") and goes_on and len(first) < PIECE_CHARACTERS
    return opens or first == "{" or first.startswith("[") or bool(_WRAPPER.match(first))


def json_lines(source: Source) -> Iterator[Row | BadRow]:
    for number, line in source.lines():
        if not _REMARK.match(line):
            try:
                yield _row(number, json.loads(line.strip().removesuffix(",")))
            except (ValueError, RecursionError) as error:
                yield BadRow(number, _cause(error))


def _head(source: Source) -> list[str]:
    return [line.strip() for line in islice(source.pieces(), SNIFFED_LINES) if not _REMARK.match(line)]


def _is_object(line: str) -> bool:
    return line.startswith('{"') and line.endswith("}")


def _row(line: int, value: Any) -> Row | BadRow:
    if isinstance(value, dict):
        return Row(line, value)
    return BadRow(line, f"expected a JSON object, but found {json.dumps(value)[:40]}")


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
    return (
        "the JSON is nested too deeply" if isinstance(error, RecursionError) else f"not valid JSON ({error})"
    )


def _ran_out(error: Exception, text: str) -> bool:
    """Whether the syntax was sound as far as the text went."""
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated") or len(text) - error.pos < len("-Infinity")
    )


class _Document:
    """Objects that span lines or sit in arrays, nested ones included, read through a sliding window.

    After broken syntax there is no telling where the next object starts, so that ends the reading.
    """

    def __init__(self, source: Source, unwrap: bool) -> None:
        self._source, self._unwrap = source, unwrap
        self._pieces = source.pieces()
        self._decoder = json.JSONDecoder()
        self._text, self._at, self._line = "", 0, 1

    def rows(self) -> Iterator[Row | BadRow]:
        depth, wrapper, leader = 0, "", dict[str, Any]()
        while mark := self._next_mark():
            if mark == "[" or (mark == "]" and depth):
                depth, leader = depth + (1 if mark == "[" else -1), {}
                self._advance(self._at + 1)
            elif wrapper and not depth:
                self._close(wrapper)
                wrapper = ""
            elif self._unwrap and not depth and (opening := _WRAPPER.match(self._text, self._at)):
                wrapper, depth = opening[1], 1
                self._advance(opening.end() + 1)
            else:
                line, value = self._line, self._value()
                if depth > 1 and isinstance(value, dict):
                    # Home Assistant's minimal history names the entity only in the first state of each list.
                    leader = leader or value
                    if "entity_id" in leader and "state" in value and value.keys() <= _MINIMAL_STATE:
                        value = {
                            key: leader[key] for key in ("entity_id", "attributes") if key in leader
                        } | value
                yield _row(line, value)
        if depth:
            yield BadRow(self._line, "the JSON array isn't closed, so the file may be cut short")

    def _close(self, wrapper: str) -> None:
        """Passes over what follows the list of records in its object, such as a count."""
        while (mark := self._next_mark()) not in ("}", ""):
            if mark == ":":
                self._advance(self._at + 1)
            elif holds_records(self._value()):
                raise self._source.error(
                    f"another list of records follows {wrapper!r}. Choose one, as in --records {wrapper}",
                    self._line,
                )
        self._advance(self._at + len(mark))

    def _next_mark(self) -> str:
        while True:
            gap = _BETWEEN_OBJECTS.match(self._text, self._at)
            self._advance(gap.end() if gap else self._at)
            if self._text.startswith("```", self._at):
                self._advance(len(self._text))
            if self._at < len(self._text) or not self._fill():
                return self._text[self._at : self._at + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
            except (ValueError, RecursionError) as error:
                if len(self._text) - self._at < MAX_ROW_CHARACTERS and self._fill():
                    continue
                if len(self._text) - self._at >= MAX_ROW_CHARACTERS and _ran_out(error, self._text):
                    raise self._source.error(
                        f"one JSON object may have at most {MAX_ROW_CHARACTERS:,} characters. If it wraps "
                        "a list of records, take that out first, as jq -c '.KEY[]' does",
                        self._line,
                    ) from None
                below = self._text.count("\n", self._at, getattr(error, "pos", self._at))
                raise self._source.error(_cause(error), self._line + below) from None
            self._advance(end)
            return value

    def _advance(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _fill(self) -> bool:
        """Read on, at least doubling the window, so that a long object isn't parsed over and over."""
        wanted, more = max(PIECE_CHARACTERS, len(self._text) - self._at), []
        for piece in self._pieces:
            more.append(piece)
            if (wanted := wanted - len(piece)) <= 0:
                break
        if more:
            self._text, self._at = self._text[self._at :] + "".join(more), 0
        return bool(more)

"""Streaming JSON parser: JSON Lines and JSON arrays, one object at a time."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from graphmem.ingest.source import MAX_ROW_CHARACTERS, PIECE_CHARACTERS, BadRow, Row, Source

SNIFFED_LINES = 50

_REMARK = re.compile(r"\s*(//|#|```|$)")
_BETWEEN_OBJECTS = re.compile(r"(?:[\s,\ufeff]+|(?://|#|```)[^\n]*\n)*")
_WRAPPER = re.compile(r'\{\s*"(observations|records|rows|data)"\s*:\s*(?=\[)')
_OPENING = re.compile(r'\{|\[\s*([\[\]{"]|$)')


def is_json(source: Source) -> bool:
    head = _head(source)
    # A log that was cut at its start opens with the tail of an object.
    return bool(head) and (bool(_OPENING.match(head[0])) or any(_is_object(line) for line in head[1:3]))


def json_rows(source: Source) -> Iterator[Row | BadRow]:
    head = _head(source)
    spans_lines = bool(head) and (head[0].startswith("[") or head[0] == "{" or _WRAPPER.match(head[0]))
    return _Document(source).rows() if spans_lines else json_lines(source)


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


class _Document:
    """Objects that span lines or sit in arrays, nested ones included, read through a sliding window.

    After broken syntax there is no telling where the next object starts, so that ends the reading.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self._pieces = source.pieces()
        self._decoder = json.JSONDecoder()
        self._text, self._at, self._line = "", 0, 1

    def rows(self) -> Iterator[Row | BadRow]:
        self._next_mark()
        depth, wrapper = 0, _WRAPPER.match(self._text, self._at)
        if wrapper:
            self._advance(wrapper.end())
        while mark := self._next_mark():
            if mark == "[" or (mark == "]" and depth):
                depth += 1 if mark == "[" else -1
                self._advance(self._at + 1)
            elif wrapper and not depth and mark == "}":
                self._advance(self._at + 1)
            elif wrapper and not depth:
                raise self._source.error(
                    f"only {wrapper[1]!r} can be read; remove what follows it", self._line
                )
            else:
                yield _row(self._line, self._value())
        if depth:
            yield BadRow(self._line, "the JSON array isn't closed, so the file may be cut short")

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

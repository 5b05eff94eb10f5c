"""Table parser for CSV, TSV and fixed-width text, with header and delimiter detection."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice, pairwise

from graphmem.ingest.source import MAX_ROW_CHARACTERS, BadRow, Row, Source

HEADER_SEARCH_LINES = 500
SAMPLED_ROWS = 50
MAX_LINES_IN_CELL = 10_000

ALIGNED, SPACE = "  ", " "
LAYOUTS = {
    ",": "CSV",
    "\t": "TSV",
    ";": "CSV with semicolons",
    "|": "table with bars",
    ALIGNED: "aligned text",
}

_DECORATION = re.compile(r"""[\s,;|"\x00\x1a]*$|[\s,;|"+:]*[-=─]{2}[-=─\s,;|"+:]*$|```\w*\s*$""")
_FOOTER = re.compile(r"[^\W\d][\w ]*[:=]\s*\d+|\(?\d+ (rows?|records?)\b.*", re.IGNORECASE)
_CLOCK = re.compile(r"\d:\d\d")
_WORD = re.compile(r'"[^"]*"|\S+')
_WORD_OR_MOMENT = re.compile(r'"[^"]*"|\S*\d \d\d?:\d\d\S*(?: [AP]M\b)?|\S+')
_ALIGNED_CELL = re.compile(r"\S+(?:[^\S\t\n]\S+)*")
_UNIT = re.compile(r"\(\D*\)|\[\D*\]|[-%]|°[CF]")

Line = tuple[int, str]
Recognise = Callable[[list[str]], int]


class NoHeader(Exception):
    """No line has a known column name. The arguments are the number and text of the first line."""


@dataclass
class Table:
    """Where a table starts and how it is cut. `names` has an empty string for an unnamed column."""

    source: Source
    separator: str
    names: list[str]
    header_line: int
    preamble: list[str]
    padded_tabs: bool = False
    starts: tuple[int, ...] = ()

    @property
    def layout(self) -> str:
        return LAYOUTS[ALIGNED if self.padded_tabs or self.separator == SPACE else self.separator]

    @property
    def columns(self) -> list[str]:
        return [name for name in self.names if name]

    def rows(self) -> Iterator[Row | BadRow]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
        lines = _Lines(dropwhile(lambda line: line[0] <= self.header_line, self.source.lines()))
        columns = self.columns
        while line := lines.take():
            number, text = line
            if _DECORATION.match(text) or (text.startswith("# ") and self._is_one_cell(text)):
                continue
            try:
                cells = [cell.strip() for cell in self._cut(text, lines)]
                filled = [cell for cell in cells if cell]
                if len(filled) == 1 < len(columns) and _FOOTER.fullmatch(filled[0]) and lines.at_end():
                    self.source.notice(f"line {number} ({filled[0]!r}) was taken for a footer")
                elif number == self.header_line + 1 and all(map(_UNIT.fullmatch, filled)):
                    self.source.notice(f"line {number} was taken for a row of units")
                elif filled != columns:  # Joined files repeat their header.
                    yield Row(number, self._named(cells, filled))
            except ValueError as error:
                yield BadRow(number, str(error))

    def _is_one_cell(self, text: str) -> bool:
        return len(self.names) > 1 and self.separator not in text

    def _cut(self, text: str, lines: "_Lines") -> list[str]:
        if self.separator == SPACE:
            words = _cells(text, SPACE)
            return words if len(words) == len(self.names) else _unquoted(_WORD_OR_MOMENT.findall(text))
        if self.separator == ALIGNED:
            cells = _cells(text, ALIGNED)
            return cells if len(cells) == len(self.names) else self._cut_by_position(text) or cells
        return lines.delimited(text, self.separator) if '"' in text else text.split(self.separator)

    def _cut_by_position(self, text: str) -> list[str] | None:
        """For a row with an empty or a tight cell. None if a cut would fall inside a word."""
        text = text.expandtabs().rstrip()
        inside_word = any(0 < at < len(text) and " " not in text[at - 1 : at + 1] for at in self.starts)
        if inside_word:
            return None
        return [text[start:end] for start, end in pairwise([0, *self.starts[1:], None])]

    def _named(self, cells: list[str], filled: list[str]) -> dict[str, str]:
        columns, width = self.columns, len(self.names)
        if self.padded_tabs and len(filled) == len(columns):
            return dict(zip(columns, filled, strict=True))
        shifted = self.padded_tabs and (len(columns) != width or len(cells) != width)
        if shifted or len(cells) < width or any(cells[width:]):
            found = len(filled) if self.padded_tabs else len(cells)
            raise ValueError(f"it has {found} cells, but the header has {len(columns) if shifted else width}")
        return {name: cell for name, cell in zip(self.names, cells, strict=False) if name}


class _Lines:
    """Lines that can be put back, so that one stray quote costs one row and not the rest of the file."""

    def __init__(self, lines: Iterator[Line]) -> None:
        self._lines = lines
        self._returned: deque[Line] = deque()

    def take(self) -> Line | None:
        return self._returned.popleft() if self._returned else next(self._lines, None)

    def at_end(self) -> bool:
        while line := self.take():
            if not _DECORATION.match(line[1]):
                self._returned.appendleft(line)
                return False
        return True

    def delimited(self, first: str, separator: str) -> list[str]:
        taken: list[Line] = []

        def continued() -> Iterator[str]:
            yield first
            while len(taken) < MAX_LINES_IN_CELL and (line := self.take()):
                taken.append(line)
                yield line[1]

        try:
            return next(csv.reader(continued(), delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            self._returned.extendleft(reversed(taken))
            if separator in "\t|":  # Most programs that write these never quote.
                return first.split(separator)
            raise ValueError(f"a quote isn't closed, or text follows it ({error})") from None


def find_table(source: Source, recognise: Recognise, *, numbered: bool = False) -> Table | None:
    """The table whose header has the most names that `recognise` knows, or None for an empty file.

    With `numbered`, a file may have no header, and its columns are then called 1, 2, 3 and so on.
    """
    head = list(islice(source.lines(), HEADER_SEARCH_LINES))
    content = [line for line in head if not _DECORATION.match(line[1])]
    if not content:
        return None
    found = _header(content, list(LAYOUTS), recognise)
    if not found or len(found[2]) == 1:
        found = _spaced_header(content, recognise) or found
    if found:
        return _table(source, head, *found)
    if numbered:
        return _headless(source, content[0][1])
    raise NoHeader(content[0][0], content[0][1].strip())


def _header(
    lines: list[Line], separators: list[str], recognise: Recognise
) -> tuple[int, str, list[str]] | None:
    best, best_score = None, (0, 0)
    for number, text in lines:
        if best_score[0] > 1 and _CLOCK.search(text) and best and len(_cells(text, best[1])) >= len(best[2]):
            break  # The data has begun, and its values may look like names.
        for separator in separators:
            names = _cells(text, separator)
            score = recognise(names), sum(map(bool, names))
            if score[0] and score > best_score:
                best, best_score = (number, separator, names), score
    return best


def _spaced_header(lines: list[Line], recognise: Recognise) -> tuple[int, str, list[str]] | None:
    """Single spaces come last, and need most words known, because any sentence splits at them."""
    return _header(
        lines, [SPACE], lambda names: known if (known := recognise(names)) * 2 > len(names) > 1 else 0
    )


def _cells(text: str, separator: str) -> list[str]:
    if separator == SPACE:
        return _unquoted(_WORD.findall(text))
    if separator == ALIGNED:
        return _ALIGNED_CELL.findall(text)
    try:
        return [cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True))]
    except csv.Error:
        return [text]


def _unquoted(words: list[str]) -> list[str]:
    return [word.strip('"') for word in words]


def _table(source: Source, head: list[Line], number: int, separator: str, names: list[str]) -> Table:
    while not names[-1]:
        names.pop()
    seen = [name for name in names if name]
    # Numbering a repeated name lets --map choose between the two.
    names = [f"{name} #{at}" if seen.count(name) > 1 else name for at, name in enumerate(names, 1)]
    table = Table(source, separator, names, number, [text for _, text in head[: number - 1]])
    below = [text for _, text in head[number : number + SAMPLED_ROWS]]
    if separator == "\t":
        table.padded_tabs = _padded_with_tabs(names, below)
    elif separator == ALIGNED:
        spans = list(re.finditer("[-=─]+", below[0])) if below and _DECORATION.match(below[0]) else []
        if len(spans) != len(names):
            spans = list(_ALIGNED_CELL.finditer(head[number - 1][1].expandtabs()))
        table.starts = tuple(span.start() for span in spans)
    return table


def _padded_with_tabs(names: list[str], lines: list[str]) -> bool:
    """Whether runs of tabs only line columns up. In TSV they stand for empty cells."""
    header = [at for at, name in enumerate(names) if name]
    rows = [[at for at, cell in enumerate(_cells(text, "\t")) if cell] for text in lines]
    return bool(names[0]) and any(len(row) == len(header) and row != header for row in rows)


def _headless(source: Source, first: str) -> Table:
    separator = next((each for each in LAYOUTS if len(_cells(first, each)) > 1), SPACE)
    if separator == ALIGNED:
        separator = SPACE
    width = len(_cells(first, separator))
    return Table(source, separator, [str(at) for at in range(1, width + 1)], 0, [])

"""Table parser for CSV, TSV and fixed-width text: the rows below a known header."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, islice, pairwise

from graphmem.exchange.ingest.source import MAX_ROW_CHARACTERS, BadRow, Row, Source, Tally

MAX_LINES_IN_CELL = 10_000
MAX_MISSING_CELLS = 1_000

ALIGNED, SPACE = "  ", " "
LAYOUTS = {
    ",": "CSV",
    "\t": "TSV",
    ";": "CSV with semicolons",
    "|": "table with bars",
    ALIGNED: "aligned text",
}

DECORATION = re.compile(r"""[\s,;|"\x00\x1a]*$|[\s,;|"+:]*[-=─]{2}[-=─\s,;|"+:]*$|```\w*\s*$""")
_FOOTER = re.compile(r"[^\W\d][\w ]*[:=]\s*\d+|\(?\d+ (rows?|records?)\b.*", re.IGNORECASE)
_WORD = re.compile(r'"[^"]*"|\S+')
_WORD_OR_MOMENT = re.compile(r'"[^"]*"|\S*\d \d\d?:\d\d\S*(?: [AP]M\b)?|\S+')
ALIGNED_CELL = re.compile(r"\S+(?:[^\S\t\n]\S+)*")
_UNIT = re.compile(r"\(\D*\)|\[\D*\]|[-%]|°[CF]")
_INFLUX_HEADER = ["", "result", "table"]
_INFLUX_ANNOTATIONS = ("#group", "#datatype", "#default")

Line = tuple[int, str]
# Takes some of a block's lines from a position on, and returns the position of the first that it doesn't.
Skim = Callable[[list[Line], int], int]
# A block ends after so many lines, or after one of so many characters.
_BLOCK = 2_048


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

    @property
    def is_plain(self) -> bool:
        """Whether it has one header, and each separator outside quotes ends a cell."""
        return (
            self.separator not in (ALIGNED, SPACE)
            and not self.padded_tabs
            and self.names[:3] != _INFLUX_HEADER
        )

    def rows(self, skim: Skim | None = None) -> Iterator[Row | BadRow]:
        """The lines that `skim` takes make no row."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
        lines = _Lines(dropwhile(lambda line: line[0] <= self.header_line, self.source.lines()))
        table, columns, short = self, self.columns, Tally()
        annotated = self.names[:3] == _INFLUX_HEADER
        while line := lines.take(skim):
            number, text = line
            if DECORATION.match(text) or (text.startswith("# ") and self._is_one_cell(text)):
                continue
            try:
                cells = [cell.strip() for cell in self._cut(text, lines)]
                filled = [cell for cell in cells if cell]
                if annotated and (cells[0] in _INFLUX_ANNOTATIONS or cells[:3] == _INFLUX_HEADER):
                    table = table if cells[0] else replace(self, names=cells)  # Each has its own header.
                elif len(filled) == 1 < len(columns) and _FOOTER.fullmatch(filled[0]) and lines.at_end():
                    self.source.notice(f"line {number} ({filled[0]!r}) was taken for a footer")
                elif number == self.header_line + 1 and all(map(_UNIT.fullmatch, filled)):
                    self.source.notice(f"line {number} was taken for a row of units")
                elif filled != columns:  # Joined files repeat their header.
                    if len(cells) < len(table.names) and self._may_be_short(text, cells, short):
                        cells += [""] * (len(table.names) - len(cells))
                        short.add(number)
                    yield Row(number, table._named(cells, filled))
            except ValueError as error:
                yield BadRow(number, str(error))
        if short.count:
            self.source.notice(f"rows shorter than the header were taken to end in empty cells: {short}")

    def _may_be_short(self, text: str, cells: list[str], short: Tally) -> bool:
        """Not where spaces hide which cell is missing, nor for a last line that is still being written."""
        delimited = self.separator not in (ALIGNED, SPACE) and not self.padded_tabs
        enough = len(cells) > max(1, len(self.names) - MAX_MISSING_CELLS - 1)
        return delimited and enough and (text.endswith("\n") or short.count > 0)

    def _is_one_cell(self, text: str) -> bool:
        return len(self.names) > 1 and self.separator not in text

    def _cut(self, text: str, lines: "_Lines") -> list[str]:
        if self.separator == SPACE:
            words = split(text, SPACE)
            return words if len(words) == len(self.names) else words_and_moments(text)
        if self.separator == ALIGNED:
            cells = split(text, ALIGNED)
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
        # A quote that is open before this line is known not to close, so nothing is searched twice.
        self._unclosed_until = 0
        # The lines that have been read ahead for skimming, and the next of them.
        self._block: list[Line] = []
        self._at = 0

    def take(self, skim: Skim | None = None) -> Line | None:
        if self._returned:
            return self._returned.popleft()
        while skim and (self._at < len(self._block) or self._read_block()):
            self._at = skim(self._block, self._at)
            if self._at < len(self._block):
                break
        if self._at == len(self._block):
            return next(self._lines, None)
        self._at += 1
        return self._block[self._at - 1]

    def _read_block(self) -> bool:
        self._block, self._at = [], 0
        for line in islice(self._lines, _BLOCK):
            self._block.append(line)
            if len(line[1]) > _BLOCK:
                break
        return bool(self._block)

    def at_end(self) -> bool:
        while line := self.take():
            if not DECORATION.match(line[1]):
                self._returned.appendleft(line)
                return False
        return True

    def delimited(self, first: str, separator: str) -> list[str]:
        taken: list[Line] = []

        def continued() -> Iterator[str]:
            yield first
            while len(taken) < MAX_LINES_IN_CELL and (line := self.take()):
                taken.append(line)
                if line[0] < self._unclosed_until:
                    return
                yield line[1]

        try:
            return next(csv.reader(continued(), delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            self._returned.extendleft(reversed(taken))
            self._unclosed_until = max(self._unclosed_until, taken[-1][0] if taken else 0)
            if separator in "\t|":  # Most programs that write these never quote.
                return first.split(separator)
            raise ValueError(f"a quote isn't closed, or text follows it ({error})") from None


def split(text: str, separator: str) -> list[str]:
    """The cells of one line."""
    if separator == SPACE:
        return _unquoted(_WORD.findall(text))
    if separator == ALIGNED:
        return ALIGNED_CELL.findall(text)
    try:
        return [cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True))]
    except csv.Error:
        return [text]


def words_and_moments(text: str) -> list[str]:
    """Cuts at spaces, but not between a date and its time of day."""
    return _unquoted(_WORD_OR_MOMENT.findall(text))


def _unquoted(words: list[str]) -> list[str]:
    return [word.strip('"') for word in words]

"""Dialect sniffing: where a table starts, how it is cut, and whether the text is a table at all."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from itertools import islice, pairwise
from typing import NamedTuple

from graphmem.exchange.ingest.formats.logs import cell_types
from graphmem.exchange.ingest.formats.logs.tables import (
    ALIGNED,
    ALIGNED_CELL,
    DECORATION,
    LAYOUTS,
    SPACE,
    Line,
    Table,
    split,
    words_and_moments,
)
from graphmem.exchange.ingest.source import Source

HEADER_SEARCH_LINES = 500
SAMPLED_ROWS = 50
# Lines that are cut only by spaces, into an uneven number of words above this, are sentences.
MOST_WORDS_IN_ROW = 8

_CLOCK = re.compile(r"\d:\d\d")
_COUNT = re.compile(r"\d+(\.\d+)?")
_CHAT = re.compile(rf"\u200e?(\[{cell_types.DATED_CLOCK}\]|{cell_types.DATED_CLOCK} -) [^:,;|\t]{{1,80}}: ")
_LEVEL = "(?i:trace|debug|info|notice|warn|warning|error|fatal|critical)"
_LOGGED = re.compile(rf"\[?{cell_types.DATED_CLOCK}\]? [- \[]{{0,4}}{_LEVEL}\b")

_OTHER_FORMATS = [
    (re.compile(pattern, re.IGNORECASE | re.DOTALL), name)
    for pattern, name in (
        (r"(?=<).*<gpx\b", "a GPX track"),
        (r"<!doctype html|<html\b", "an HTML page"),
        (r"<\?xml\b|<([\w:]+)(\s[^<>]*)?>\s*<", "XML"),
        (r"BEGIN:VCALENDAR", "an iCalendar (ICS) file"),
    )
]

Recognise = Callable[[list[str]], int]


class NoHeader(Exception):
    """No line has a known column name. `table` is the likeliest reading, to base advice on."""

    def __init__(self, table: Table) -> None:
        self.table = table


class _Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def find_table(
    source: Source, recognise: Recognise, numbered: Mapping[int, str] | None = None
) -> Table | None:
    """The table whose header has the most names that `recognise` knows, or None for an empty file.

    `numbered` has the fields of the columns that were given by number. With any, a file may have no header,
    and its columns are then called 1, 2, 3 and so on.
    """
    head = list(islice(source.lines(), HEADER_SEARCH_LINES))
    content = [line for line in head if not DECORATION.match(line[1])]
    if not content:
        return None
    _refuse_other_formats(source, content)
    content = [_uncommented(line, below) for line, below in pairwise([*content, content[-1]])]
    found = _header(content, list(LAYOUTS), recognise, bool(numbered))
    if not found or len(found.names) == 1:
        found = _header(content, [SPACE], _mostly(recognise), bool(numbered)) or found
    above = [line for line in content if not found or line[0] <= found.line]
    _refuse_free_text(source, above[:SAMPLED_ROWS], guessing=not (found or numbered), numbered=bool(numbered))
    if not (numbered and not found):
        _refuse_times_in_header(source, content, found)
    if found:
        return _table(source, head, found)
    if numbered:
        return _headless(source, content[0][1], numbered)
    number, text = content[0]
    separator = _separator(text)
    if _is_data(names := split(text, separator)) or not any(names):
        raise NoHeader(_headless(source, text, {}))
    raise NoHeader(_table(source, head, _Header(number, separator, names)))


def _refuse_other_formats(source: Source, lines: list[Line]) -> None:
    opening = "".join(text[:200] for _, text in lines[:5]).lstrip()
    for pattern, name in _OTHER_FORMATS:
        if pattern.match(opening):
            raise source.error(f"this is {name}, which isn't read. Convert it to CSV or JSON Lines first")


def _uncommented(line: Line, below: Line) -> Line:
    """The last comment above the data may be its header. There the "#" has no cell under it."""
    number, text = line
    bare = text.lstrip("#").lstrip(" ")
    if not text.startswith("#") or below[1].startswith("#") or not bare.strip():
        return line
    separator = _separator(below[1])
    widths = {len(split(below[1], separator)), len(words_and_moments(below[1])) * (separator == SPACE)}
    is_column = len(split(text, separator)) == max(widths) and split(text, separator)[0] == "#"
    return (number, bare) if len(split(bare, separator)) in widths and not is_column else line


def _mostly(recognise: Recognise) -> Recognise:
    """Single spaces come last, and need most words known, because any sentence splits at them."""
    return lambda names: known if (known := recognise(names)) * 2 > len(names) > 1 else 0


def _header(lines: list[Line], separators: list[str], recognise: Recognise, numbered: bool) -> _Header | None:
    best, best_score = None, (0, 0)
    for at, (number, text) in enumerate(lines):
        timed = best_score[0] > 1 and _CLOCK.search(text)
        if timed and best and len(split(text, best.separator)) >= len(best.names):
            break  # The data has begun, and its values may look like names.
        for separator in separators:
            names = split(text, separator)
            score = recognise(names), sum(map(bool, names))
            if score[0] and score > best_score and _can_head(lines, at, separator, score[0], numbered):
                best, best_score = _Header(number, separator, names), score
    return best


def _can_head(lines: list[Line], at: int, separator: str, known: int, numbered: bool) -> bool:
    """Tells a header from a row of data that happens to hold a word such as "start" or "person"."""

    def filled(index: int) -> list[str]:
        return list(filter(None, split(lines[index][1], separator))) if 0 <= index < len(lines) else []

    before, names = filled(at - 1), filled(at)
    if any(map(cell_types.is_time, names)):
        # A header may name a date, but then the row below has none in that place.
        return not numbered and len(before) != len(names) and _has_times_for_names(names, filled(at + 1), 1)
    if _is_data(names) and (numbered or _is_data(before)):
        return False
    if known * 2 > len(names) or any(_is_data(filled(at + ahead)) for ahead in (1, 2)):
        return True
    among_its_like = len(before) == len(names) > 1 and lines[at - 1][0] == lines[at][0] - 1
    return not (among_its_like or numbered)


def _is_data(cells: list[str]) -> bool:
    return any(map(cell_types.is_time, cells)) or bool(cells and _COUNT.fullmatch(cells[0]))


def _has_times_for_names(names: list[str], row: list[str], least: int) -> bool:
    below = [cell for name, cell in zip(names, row, strict=False) if cell_types.is_time(name)]
    return len(below) >= least and not any(map(cell_types.is_time, below))


def _refuse_times_in_header(source: Source, content: list[Line], found: _Header | None) -> None:
    lines = [line for line in content if not found or line[0] >= found.line]
    separator = found.separator if found else _separator(lines[0][1])
    rows = [split(text, separator) for _, text in lines[:2]]
    if len(rows) == 2 and _has_times_for_names(rows[0], rows[1], least=2):
        names = [name for name in rows[0] if not cell_types.is_time(name)]
        raise source.error(
            "the table is wide: its header holds times, with a column for each. Give it a row for each "
            f"reading first, as pandas' table.melt({names}, var_name='time') does",
            lines[0][0],
        )


def _refuse_free_text(source: Source, lines: list[Line], *, guessing: bool, numbered: bool) -> None:
    """`guessing` says that nothing speaks for a table. Even columns may be read by number, levels or not."""
    separator = _separator(lines[0][1])
    widths = {len(split(text, separator)) for _, text in lines}
    uneven = len(widths) > 1
    chat = any(_CHAT.match(text) and not _LOGGED.match(text) for _, text in lines[:3])
    logged = _LOGGED.match(lines[0][1]) and (uneven or not numbered)
    if chat or logged or (guessing and separator == SPACE and uneven and min(widths) > MOST_WORDS_IN_ROW):
        what, columns = ("chat", "time, actor and text") if chat else ("log", "time, sensor and state")
        raise source.error(
            f"this is a free-text {what}, and those aren't read: its lines are sentences, not cells. "
            f"Turn it into CSV or JSON Lines with {columns} first",
            lines[0][0],
        )


def _table(source: Source, head: list[Line], header: _Header) -> Table:
    number, separator, names = header
    while not names[-1]:
        names.pop()
    below = [text for _, text in head[number : number + SAMPLED_ROWS]]
    if separator != ALIGNED and _has_row_names(names, separator, below):
        names.insert(0, "")
    seen = Counter(filter(None, names))
    # Numbering a repeated name lets --map choose between the two.
    names = [f"{name} #{at}" if seen[name] > 1 else name for at, name in enumerate(names, 1)]
    table = Table(source, separator, names, number, [text for _, text in head[: number - 1]])
    if separator == "\t":
        table.padded_tabs = _padded_with_tabs(names, below)
    elif separator == ALIGNED:
        spans = list(re.finditer("[-=─]+", below[0])) if below and DECORATION.match(below[0]) else []
        if len(spans) != len(names):
            spans = list(ALIGNED_CELL.finditer(head[number - 1][1].expandtabs()))
        table.starts = tuple(span.start() for span in spans)
    return table


def _has_row_names(names: list[str], separator: str, lines: list[str]) -> bool:
    """R numbers its rows in a first column, which has no cell in the header."""
    lines = [text for text in lines if not DECORATION.match(text)]
    rows = [split(text, separator) for text in lines]
    if not all(len(row) == len(names) + 1 and row[0].isdecimal() and len(row[0]) < 10 for row in rows):
        return False
    counted = [row[0] for row in rows] == [str(at) for at in range(1, len(rows) + 1)]
    quoted = all(text.startswith('"') for text in lines)
    return any(row[-1] for row in rows) and (quoted or (counted and len(rows) > 1))


def _padded_with_tabs(names: list[str], lines: list[str]) -> bool:
    """Whether runs of tabs only line columns up. In TSV they stand for empty cells."""
    header = [at for at, name in enumerate(names) if name]
    rows = [[at for at, cell in enumerate(split(text, "\t")) if cell] for text in lines]
    return bool(names[0]) and any(len(row) == len(header) and row != header for row in rows)


def _separator(text: str) -> str:
    return next((each for each in LAYOUTS if len(split(text, each)) > 1), SPACE)


def _headless(source: Source, first: str, numbered: Mapping[int, str]) -> Table:
    separator = _separator(first).replace(ALIGNED, SPACE)
    cells = split(first, separator)
    if separator == SPACE and not _counts_clock_apart(cells, numbered):
        cells = words_and_moments(first)
    return Table(source, separator, [str(at) for at in range(1, len(cells) + 1)], 0, [])


def _counts_clock_apart(words: list[str], numbered: Mapping[int, str]) -> bool:
    """A date and its time of day are one column, unless the numbers given leave the second one to it."""
    pairs = enumerate(pairwise(words), 2)
    clocks = [at for at, (date, clock) in pairs if cell_types.is_date(date) and cell_types.is_clock(clock)]
    if not clocks:
        return True
    return bool(numbered) and numbered.get(clocks[0], "time") in ("time", "end_time", "properties", "ignore")

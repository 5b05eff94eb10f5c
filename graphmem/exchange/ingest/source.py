"""Input decoding: a file, gzip file or standard input as numbered lines of text."""

import codecs
import gzip
import io
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import chardet

from graphmem.core.errors import InvalidInput

STANDARD_INPUT = "-"
ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1252", "cp1250", "cp1251", "cp932", "gb18030"),
]
# A sign such as ³ or £ says nothing of a language. Below this confidence, the commonest code page is taken.
LEAST_CONFIDENCE = 0.02
BLOCK_BYTES = 1 << 16
PIECE_CHARACTERS = 1 << 16
MAX_ROW_CHARACTERS = 1 << 24
LISTED_LINES = 5
# An observation is sure to accept a time in these years.
ORDINARY_YEARS = range(3, 9998)

_GZIP = b"\x1f\x8b"
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or a workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV",
    b"SQLite format 3": "a SQLite database. Export its table as CSV",
    b"\xfd7zXZ": "compressed with xz. Unpack it first",
    b"BZh91AY": "compressed with bzip2. Unpack it first",
    b"PAR1\x15": "a Parquet file. Save it as CSV or JSON Lines",
}
_WORD_BEYOND_ASCII = re.compile(r'[^\s,;|"]{0,30}[^\x00-\x7f][^\s,;|"]{0,30}', re.ASCII)


class Row(NamedTuple):
    """One record of a file, and the line on which it starts."""

    line: int
    cells: dict[str, Any]


class Entry(NamedTuple):
    """What every kind of source yields: an observation, with its times in UTC and before any lookup."""

    line: int
    time: datetime | None
    observation: dict[str, Any]
    # The row says only that a sensor was active from one time to another, or in a word what it did.
    firing: bool | str = False
    # A label, a category and a place for its sensor, which are no part of the row's id.
    naming: dict[str, str] | None = None
    # For `caused_by`. It is no part of the row's id either, since only some sources of a row know it.
    cause: str | None = None


class BadRow(NamedTuple):
    line: int
    cause: str


@dataclass
class Tally:
    """Counts the rows that something happened to, and names the first few."""

    count: int = 0
    lines: list[int] = field(default_factory=list)

    def add(self, line: int) -> None:
        self.count += 1
        if self.count <= LISTED_LINES:
            self.lines.append(line)

    def __str__(self) -> str:
        more = f" and {self.count - LISTED_LINES:,} more" if self.count > LISTED_LINES else ""
        return ", ".join(f"line {line}" for line in dict.fromkeys(self.lines)) + more


class Undecided(Exception):
    """The file can be read in two ways, and only its owner knows which is meant."""


@dataclass
class Source:
    """Text that can be read more than once. `notices` gathers what its reader had to assume."""

    name: str
    path: Path
    encoding: str | None = None
    notices: dict[str, None] = field(default_factory=dict)
    on_progress: Callable[[int, int], None] | None = None
    remedy: str = "name its encoding with --encoding"
    _word_shown: bool = field(default=False, init=False)

    def notice(self, text: str) -> None:
        self.notices[text] = None

    def error(self, cause: str, line: int | None = None) -> InvalidInput:
        place = self.name if line is None else f"{self.name}, line {line}"
        return InvalidInput(f"{place}: {cause}", file=self.name, line=line)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number. Every kind of line end arrives as a newline."""
        for number, text in enumerate(self.pieces(MAX_ROW_CHARACTERS), 1):
            if len(text) >= MAX_ROW_CHARACTERS:
                raise self.error(f"a line may have at most {MAX_ROW_CHARACTERS:,} characters", number)
            # Files joined with `cat` keep their byte-order marks.
            yield number, text.lstrip("\ufeff")

    def pieces(self, limit: int = PIECE_CHARACTERS) -> Iterator[str]:
        """Lines, cut at `limit`: a JSON array may be one line of gigabytes."""
        try:
            with self.path.open("rb") as raw, self._decoded(raw) as text:
                size = self.path.stat().st_size
                for count, piece in enumerate(iter(partial(text.readline, limit), "")):
                    if self.on_progress and (count % 256 == 0 or len(piece) == limit):
                        self.on_progress(raw.tell(), size)
                    if not self._word_shown and not piece.isascii():
                        self._show_word(piece, text.encoding)
                    yield piece
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.error(f"the gzip data is damaged or cut short ({error})") from error
        except UnicodeError as error:
            if not isinstance(error, UnicodeDecodeError):
                raise self.error(f"it isn't {self.encoding} text ({error}); {self.remedy}") from error
            if error.reason not in ("unexpected end of data", "truncated data"):
                near = error.object[max(error.start - 20, 0) : error.end + 20]
                raise self.error(
                    f"it isn't {self.encoding} throughout (see {near!r}). If it mixes encodings, save it "
                    f"in one; otherwise {self.remedy}"
                ) from error
            # As a log does while it is being written.
            self.notice("it ends inside a character, so its last line was left out")
        except OSError as error:
            raise self.error(f"it can't be read: {error.strerror}") from error

    def _decoded(self, raw: IO[bytes]) -> io.TextIOWrapper:
        zipped = raw.read(len(_GZIP)) == _GZIP
        raw.seek(0)
        data: Any = gzip.GzipFile(fileobj=raw) if zipped else raw
        self.encoding = self.encoding or self._detect(_sample(data))
        data.seek(0)
        try:
            codec = codecs.lookup(self.encoding).name
            return io.TextIOWrapper(data, "utf-8-sig" if codec == "utf-8" else codec)
        except LookupError:
            raise InvalidInput(
                f"--encoding {self.encoding} is unknown. Try one such as cp1251 or gbk"
            ) from None

    def _detect(self, sample: bytes) -> str:
        for magic, what in _NOT_TEXT.items():
            if sample.startswith(magic):
                raise self.error(f"this is {what}")
        found = chardet.detect(_telling(sample), include_encodings=ENCODINGS, no_match_encoding=None)
        if found["encoding"] is None:
            raise self.error(f"it is in no encoding that is read unasked; {self.remedy}")
        name = codecs.lookup(found["encoding"]).name
        is_open = found["confidence"] < LEAST_CONFIDENCE or sample.decode(name, "replace") == sample.decode(
            "cp1252", "replace"
        )
        return "cp1252" if is_open and not name.startswith("utf") else name

    def _show_word(self, piece: str, encoding: str) -> None:
        """A detector can mistake one code page for another, which the file's owner sees at a glance."""
        self._word_shown = True
        if not encoding.startswith("utf") and (word := _WORD_BEYOND_ASCII.search(piece)):
            name = encoding.replace("cp125", "Windows-125")
            self.notice(f"it was read as {name}, which gives {word[0]!r}. If that is wrong, {self.remedy}")


def _sample(data: IO[bytes]) -> bytes:
    """The head of a file, and its first bytes beyond ASCII however late they come: three blocks at most."""
    sample = data.read(BLOCK_BYTES)
    if sample.isascii():
        blocks = iter(lambda: data.read(BLOCK_BYTES), b"")
        sample += next((block for block in blocks if not block.isascii()), b"")
    return sample + data.read(BLOCK_BYTES)


def _telling(sample: bytes) -> bytes:
    """The words beyond ASCII, which a log's numbers would drown. UTF-16 and -32 can't be cut into words."""
    if b"\0" in sample:
        return sample[: len(sample) // 4 * 4]
    words = sample.translate(bytes.maketrans(b',;"', b"   ")).split()
    return b"".join(b" " + word for word in dict.fromkeys(words) if not word.isascii())


@contextmanager
def open_source(name: str | Path, encoding: str | None = None) -> Iterator[Source]:
    """A source for a path or `-`. A pipe is copied to disk, because a file may be read twice."""
    path = Path(name)
    if name != STANDARD_INPUT and path.is_file():
        yield Source(str(name), path, encoding)
        return
    if path.is_dir():
        raise InvalidInput(
            f"{name} is a folder without an observations.jsonl. "
            "Name a file, or restore an export with `graphmem import`"
        )
    if name != STANDARD_INPUT and not path.exists():
        raise InvalidInput(f"{name}: no such file")
    with tempfile.TemporaryDirectory(prefix="graphmem-") as folder:
        copy = Path(folder, "input")
        with copy.open("wb") as out, sys.stdin.buffer if name == STANDARD_INPUT else path.open("rb") as pipe:
            shutil.copyfileobj(pipe, out)
        yield Source("standard input" if name == STANDARD_INPUT else str(name), copy, encoding)

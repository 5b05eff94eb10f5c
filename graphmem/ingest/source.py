"""A file, gzip file or standard input as numbered lines of text, however it was saved."""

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
from pathlib import Path
from typing import IO, Any, NamedTuple

from graphmem.core.errors import InvalidInput

STANDARD_INPUT = "-"
SNIFFED_BYTES = 4096
PIECE_CHARACTERS = 1 << 16
MAX_ROW_CHARACTERS = 1 << 24

_GZIP = b"\x1f\x8b"
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or a workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV",
    b"SQLite format 3": "a SQLite database. Export its table as CSV",
    b"\xfd7zXZ": "compressed with xz. Unpack it first",
    b"BZh91AY": "compressed with bzip2. Unpack it first",
    b"PAR1\x15": "a Parquet file. Save it as CSV or JSON Lines",
}
_UNDECODED = re.compile("[\udc80-\udcff]")
# Western text has accents here and there; a whole word of high bytes is another script.
_OTHER_SCRIPT = re.compile(b"[\x80-\xff]{4}")


class Row(NamedTuple):
    """One record of a file, and the line on which it starts."""

    line: int
    cells: dict[str, Any]


class BadRow(NamedTuple):
    line: int
    cause: str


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
                for count, piece in enumerate(iter(lambda: text.readline(limit), "")):
                    if self.on_progress and (count % 256 == 0 or len(piece) == limit):
                        self.on_progress(raw.tell(), size)
                    yield self._western(piece) if not piece.isascii() and _UNDECODED.search(piece) else piece
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.error(f"the gzip data is damaged or cut short ({error})") from error
        except UnicodeError as error:
            raise self.error(f"it can't be decoded ({error}). Name its encoding with --encoding") from error
        except OSError as error:
            raise self.error(f"it can't be read: {error.strerror}") from error

    def _decoded(self, raw: IO[bytes]) -> io.TextIOWrapper:
        zipped = raw.read(len(_GZIP)) == _GZIP
        raw.seek(0)
        data: Any = gzip.GzipFile(fileobj=raw) if zipped else raw
        encoding = self.encoding or self._sniff(data.read(SNIFFED_BYTES))
        data.seek(0)
        try:
            return io.TextIOWrapper(
                data, encoding or "utf-8-sig", "strict" if encoding else "surrogateescape"
            )
        except LookupError:
            raise InvalidInput(f"--encoding {encoding} is unknown. Try one such as cp1251 or gbk") from None

    def _sniff(self, head: bytes) -> str | None:
        """The encoding where the first bytes settle it; None for UTF-8 or Windows-1252."""
        for magic, what in _NOT_TEXT.items():
            if head.startswith(magic):
                raise self.error(f"this is {what}")
        for mark, encoding in _MARKS.items():
            if head.startswith(mark):
                return encoding
        even, odd = head[0::2].count(0), head[1::2].count(0)
        if abs(odd - even) > len(head) // 8:
            return "utf-16-le" if odd > even else "utf-16-be"
        return None

    def _western(self, piece: str) -> str:
        """Decided line by line, so that one odd line can't change how the others read."""
        data = piece.encode("utf-8", "surrogateescape")
        try:
            # A log that is being written may end inside a character.
            whole = codecs.getincrementaldecoder("utf-8")().decode(data)
        except UnicodeDecodeError:
            whole = ""
        if not whole.isascii():
            return whole + "\ufffd"
        if _OTHER_SCRIPT.search(data):
            raise self.error("it is neither UTF-8 nor Windows-1252. Name its encoding with --encoding")
        self.notice("it isn't UTF-8, so it was read as Windows-1252; --encoding names another")
        return data.decode("cp1252")


@contextmanager
def open_source(name: str | Path, encoding: str | None = None) -> Iterator[Source]:
    """A source for a path or `-`. A pipe is copied to disk, because a file may be read twice."""
    path = Path(name)
    if name != STANDARD_INPUT and path.is_file():
        yield Source(str(name), path, encoding)
        return
    if path.is_dir():
        raise InvalidInput(f"{name} is a folder. Name a file, or restore an export with `graphmem import`")
    if name != STANDARD_INPUT and not path.exists():
        raise InvalidInput(f"{name}: no such file")
    with tempfile.TemporaryDirectory(prefix="graphmem-") as folder:
        copy = Path(folder, "input")
        with copy.open("wb") as out, sys.stdin.buffer if name == STANDARD_INPUT else path.open("rb") as pipe:
            shutil.copyfileobj(pipe, out)
        yield Source("standard input" if name == STANDARD_INPUT else str(name), copy, encoding)

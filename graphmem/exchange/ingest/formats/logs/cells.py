"""Cell parsing: the text of a cell as a label, a list, a number, a state or a missing value."""

import ast
import json
import math
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from graphmem.core.normalisation import normalise
from graphmem.episodic.episodes.schema import is_long_integer
from graphmem.exchange.ingest.source import Undecided

GAP = "unknown"

_BLANKS = frozenset(["", "-", "null", "NULL", "\\N", "NaN", "nan", "NaT", "N/A", "n/a", "NA"])
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_NOT_FINITE = re.compile(r"[-+]?(inf|infinity|nan)", re.IGNORECASE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_PLAIN = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,2}|\.[0-9]{4,20})?")
_THOUSANDTHS = re.compile(r"-?(0|[1-9][0-9]{0,14})\.[0-9]{3}")
_LIKE_A_CODE = re.compile(r"0\d+|\d+E\d+|\d+[A-Z]")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_WITH_POINT = re.compile(r"[-+]?(([1-9]\d{0,2}([, '’]\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?")
# Points alone don't group thousands here, or 192.168.100.200 would be a number.
_WITH_COMMA = re.compile(
    r"[-+]?([1-9]\d{0,2}(([. '’]\d{3})+,\d+|([ '’]\d{3})+|\.\d{3})|\d+(,\d+)?)([eE][-+]?\d\d?)?"
)
# As accountants and SAP write it: (850), 3.5-
_NEGATIVE = re.compile(r"\((\d[\d.,'’]*)\)|(\d[\d.,'’]*)-")
_WITH_UNIT = re.compile(
    r"(.*\d[-)]?) ?(%|°[CF]?|[kM]?Wh?|m?[AV]|[hk]?Pa|m?bar|lx|lux|pp[mb]|dB[mA]?|[kcm]?m|m3|k?g|m?[lL]|Hz)"
)


def is_blank(cell: Any) -> bool:
    """Whether a cell is empty, or holds what databases and spreadsheets write for no value."""
    if isinstance(cell, str):
        return cell.strip() in _BLANKS or bool(_SPREADSHEET_ERROR.fullmatch(cell))
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def label(cell: Any) -> Any:
    """A name without the padding and the marks that saving and pasting add. An object stays as it is."""
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return str(cell)
    if isinstance(cell, str):
        return " ".join(normalise("NFC", _COLOUR.sub("", cell)).strip("\0").split())
    return cell


def is_number(cell: str) -> bool:
    text = _without_unit(cell)
    return bool(_WITH_POINT.fullmatch(text) or _WITH_COMMA.fullmatch(text))


def unit_in(cell: Any) -> str | None:
    """Returns the unit that follows a cell's number, if any."""
    found = isinstance(cell, str) and _WITH_UNIT.fullmatch(normalise("NFKC", label(cell)))
    # "2A" is more often a name than a current, and a bare degree could be of either scale.
    return found[2] if found and found[2] != "°" and not _LIKE_A_CODE.fullmatch(found[0]) else None


def text_of(cell: Any) -> Any:
    """A message's text. Of content parts, as chat APIs write them, those that are text are joined."""
    if not isinstance(cell, list | dict):
        return cell if isinstance(cell, str) else label(cell)
    parts = cell.get("parts", [cell]) if isinstance(cell, dict) else cell
    if not isinstance(parts, list):
        return cell
    texts = (part.get("text", part.get("content")) if isinstance(part, dict) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str) and text.strip())


def items(cell: Any, *, several: bool) -> list[Any]:
    """The things in a cell: a list as JSON or pandas writes it or, with `several`, names and separators."""
    value = structure(cell)
    if isinstance(value, str) and several:
        value = value.split(next((mark for mark in ";|" if mark in value), ","))
        return [label(item) for item in value if not is_blank(item)]
    return [label(item) for item in (value if isinstance(value, list) else [value])]


def structure(cell: Any) -> Any:
    """The list or object that a cell spells out, else the cell."""
    if isinstance(cell, str) and cell[:1] + cell[-1:] in ("[]", "{}"):
        for parse in (json.loads, ast.literal_eval):
            try:
                return parse(cell)
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return cell


class Numbers:
    """Reads one file's numbers. `survey` gives all of them, and is called only for one such as 1,234."""

    def __init__(self, survey: Callable[[], Iterable[Any]], decimal_comma: bool | None = None) -> None:
        self._survey, self._stated = survey, decimal_comma
        # The first state that was read as a number, although it is spelt like a code.
        self.doubtful: tuple[str, float] | None = None

    def plain(self, cell: str) -> float | None:
        """The number, if it has only digits and a point that can't be read otherwise in this file."""
        if _PLAIN.fullmatch(cell):
            return float(cell)
        is_plain = _THOUSANDTHS.fullmatch(cell) and not (_EITHER_WAY.fullmatch(cell) and self._decimal_comma)
        return float(cell) if is_plain else None

    def state(self, cell: Any) -> Any:
        """A reading as a number, whatever its spelling or unit; a failed reading as a gap; else the word."""
        if not isinstance(cell, str):
            return GAP if isinstance(cell, float) and not math.isfinite(cell) else cell
        if _PLAIN.fullmatch(cell):
            return float(cell)
        text = label(cell)
        if is_blank(text) or _NOT_FINITE.fullmatch(text):
            return GAP if text else None
        reading = None if is_long_integer(text) else self._number(_without_unit(text))
        if reading is not None and not self.doubtful and _LIKE_A_CODE.fullmatch(text):
            self.doubtful = text, reading
        return text if reading is None else reading

    def confidence(self, cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        value = self._number(_without_unit(cell))
        if value is None:
            raise ValueError(f"the confidence {cell!r} is not a number")
        return value / 100 if cell.endswith("%") else value

    def _number(self, text: str) -> float | None:
        if _EITHER_WAY.fullmatch(text):
            if self._decimal_comma is None and "," in text:
                raise Undecided(
                    f"the comma in {text} could mark decimals or thousands. "
                    "Say which with --decimal-comma or --decimal-point"
                )
            with_comma = bool(self._decimal_comma)
        elif _WITH_POINT.fullmatch(text) or _WITH_COMMA.fullmatch(text):
            with_comma = not _WITH_POINT.fullmatch(text)
        else:
            return None
        return float(
            re.sub("[. '’]", "", text).replace(",", ".") if with_comma else re.sub("[, '’]", "", text)
        )

    @cached_property
    def _decimal_comma(self) -> bool | None:
        if self._stated is not None:
            return self._stated
        for text in (_without_unit(cell) for cell in self._survey() if isinstance(cell, str)):
            if bool(_WITH_COMMA.fullmatch(text)) != bool(_WITH_POINT.fullmatch(text)):
                return bool(_WITH_COMMA.fullmatch(text))
        return None


def _without_unit(text: str) -> str:
    text = normalise("NFKC", text).replace("−", "-")
    text = measured[1] if (measured := _WITH_UNIT.fullmatch(text)) else text
    return f"-{negative[1] or negative[2]}" if (negative := _NEGATIVE.fullmatch(text)) else text

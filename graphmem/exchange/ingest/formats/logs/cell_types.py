"""Type inference: whether a cell looks like a time, a reading or a name, without parsing it."""

import re
from collections.abc import Callable, Iterable

from graphmem.exchange.ingest.formats.logs import cells

_DATE = r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d\d?[- ][A-Za-z]{3}[- ]\d{2,4})"
_CLOCK = r"\d\d?:\d\d(?::\d\d)?(?:[.,]\d{1,9})?(?:\s?[AaPp][Mm])?"
_ZONE = r"(?: ?(?:[A-Z]{1,4}|[-+]\d\d:?\d\d))?"
_EPOCH = r"1\d{9}(?:\d{3}){0,3}(?:\.\d{1,9})?"
_SWITCHED = frozenset(["on", "off", "open", "closed", "true", "false"])

# A date and a time of day, as the start of a larger pattern.
DATED_CLOCK = rf"{_DATE},?[ T]{_CLOCK}{_ZONE}"

Kind = Callable[[str], object]

is_date = re.compile(_DATE).fullmatch
is_clock = re.compile(_CLOCK + _ZONE).fullmatch
is_time = re.compile(rf"{DATED_CLOCK}|{_DATE}|{_CLOCK}{_ZONE}|{_EPOCH}").fullmatch


def is_reading(cell: str) -> bool:
    """Whether a sensor could have reported it: a number, or one side of a switch."""
    return not is_time(cell) and (cells.is_number(cell) or cell.casefold() in _SWITCHED)


def mostly(kind: Kind, column: Iterable[str]) -> bool:
    """Whether most of a column's values are of this kind, so that a bad row decides nothing."""
    values = [cell for cell in column if not cells.is_blank(cell) and cell not in (cells.GAP, "unavailable")]
    return 2 * sum(1 for cell in values if kind(cell)) > len(values)

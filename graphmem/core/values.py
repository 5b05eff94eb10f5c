"""Validated types of what callers send, such as labels, ids and vectors, and the limits on them."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from numbers import Integral
from typing import Annotated, Any
from uuid import UUID

from pydantic import BeforeValidator, Field, StringConstraints

from graphmem.core.errors import InvalidInput
from graphmem.core.normalisation import normalise

MAX_LABEL = 1_000
MAX_ID = 256
MAX_TEXT = 1_000_000
MAX_ITEMS = 1_000
MAX_BATCH = 10_000
MAX_DEPTH = 32
MAX_INTEGER_BITS = 1_024
MAX_DIMENSIONS = 8_192
MAX_K = 1_000
MAX_HOPS = 6

DEFAULT_K = 10
DEFAULT_STREAM = "default"
# A stream whose name ends in this holds hourly summaries of readings, which don't tell what happened when.
HOURLY = ":hourly"
# `ingest` gives a row that has no id one that is a digest of its content, after this.
DERIVED_ID = "row-"
# And so it does a note that it brings from another memory.
MOVED_ID = "moved-"
SPACE_PATTERN = r"[A-Za-z0-9_.:@+|='-]{1,128}"

# Pydantic checks a pattern without calling Python, which matters for a type that every result holds many of.
_NOT_BLANK = r"[^\s\x1c-\x1f]"
_PRINTABLE = r"^[^\x00-\x1f\x7f]*$"
PATTERN_RULES = {_NOT_BLANK: "must not be blank", _PRINTABLE: "must not hold control characters"}
_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b\u2039\u203a\u02bc\u2032", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb", '"')
    | dict.fromkeys("\u2010\u2012\u2013\u2014\u2015\u2212", "-")
)


@lru_cache(maxsize=8_192)
def fold(label: str) -> str:
    """Unicode, case and spaces folded. Stored ids and digests derive from it, so it must never change."""
    return " ".join(normalise("NFKC", label).casefold().split())


def fold_name(name: str) -> str:
    """The form in which two spellings of a name are equal."""
    return plain_marks(fold(name))


def plain_marks(text: str) -> str:
    """A normalised text with typographic apostrophes, quotes and hyphens made plain."""
    # NFKC makes two primes of a double prime.
    return text if text.isascii() else text.replace("\u2032\u2032", '"').translate(_PLAIN_MARKS)


def space_name(name: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(SPACE_PATTERN, name):
        raise InvalidInput(
            f"a space's name is 1 to 128 of letters, digits and _ . : - @ + | = ', not {name!r:.140}"
        )
    return name


def check_api_key(key: str | None, whose: str) -> None:
    """An HTTP library would refuse such a header too, but would quote the key in its error."""
    if key and not (key.isascii() and key.isprintable() and key.strip() == key):
        raise InvalidInput(f"{whose} holds characters that no key has; copy it again")


def _whole_characters(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("holds half a character (a lone surrogate)") from None
    return str.__str__(text)


def plain(value: Any, depth: int = 0) -> Any:
    """`value` as plain JSON data. NumPy values and tuples are converted; anything else is refused."""
    if depth > MAX_DEPTH:
        raise ValueError(f"is nested more than {MAX_DEPTH} deep")
    if type(value) is dict and not value:
        return {}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return _whole_characters(value)
    if isinstance(value, int):
        if value.bit_length() > MAX_INTEGER_BITS:
            raise ValueError(f"holds an integer of more than {MAX_INTEGER_BITS} bits")
        return int(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError(f"holds {value}, which JSON can't store; send None instead")
        return float(value)
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            raise ValueError("has a key that is not a string")
        return {_whole_characters(key): plain(item, depth + 1) for key, item in value.items()}
    raise ValueError(f"holds a {type(value).__name__}, which is not JSON data")


def _listed(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _as_text(guid: Any) -> Any:
    """Trackers number their objects."""
    if isinstance(guid, str | bool):
        return guid
    return str(guid) if isinstance(guid, Integral | UUID) else guid


Label = Annotated[str, StringConstraints(min_length=1, max_length=MAX_LABEL, pattern=_NOT_BLANK)]
Labels = Annotated[
    list[Label],
    Field(max_length=MAX_ITEMS),
    BeforeValidator(_one_or_many, json_schema_input_type=list[Label] | Label),
]
Id = Annotated[str, StringConstraints(min_length=1, max_length=MAX_ID, pattern=_PRINTABLE)]
Guid = Annotated[Id, BeforeValidator(_as_text, json_schema_input_type=Id | int)]
Text = Annotated[str, StringConstraints(min_length=1, max_length=MAX_TEXT, pattern=_NOT_BLANK)]
Finite = Annotated[float, Field(allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=0, le=2**53)]
Properties = Annotated[dict[str, Any], BeforeValidator(plain)]
Vector = Annotated[list[Finite], Field(min_length=1, max_length=MAX_DIMENSIONS), BeforeValidator(_listed)]

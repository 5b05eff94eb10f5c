"""Unicode normalisation whose time doesn't grow with the square of a run of accents."""

import re
import unicodedata
from itertools import groupby
from typing import Literal

Form = Literal["NFC", "NFKC", "NFKD"]

# No combining mark is a letter or a space, though two half-width letters decompose to one.
_LONG_RUN = re.compile(r"(?:[^\w\s\x00-\x7f]|[\uff9e\uff9f]){32,}+")


def normalise(form: Form, text: str) -> str:
    """The same as `unicodedata.normalize`, which puts marks in order by insertion. So they come sorted."""
    if text.isascii():
        return text
    return unicodedata.normalize(form, _LONG_RUN.sub(lambda run: _in_order(form, run[0]), text))


def _in_order(form: Form, run: str) -> str:
    apart = "".join([unicodedata.normalize("NFD" if form == "NFC" else "NFKD", sign) for sign in run])
    stretches = groupby(apart, lambda sign: unicodedata.combining(sign) > 0)
    return "".join(["".join(sorted(signs, key=unicodedata.combining)) for _, signs in stretches])

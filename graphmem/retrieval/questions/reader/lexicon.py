"""Loads the reader's English from `english.toml`, and finds the senses of a phrase in it."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from graphmem.engine.text.english import PLAIN_FORMS
from graphmem.engine.text.tokenizer import term

Key = tuple[str, ...]
# A slot, and the value that a phrase gives it.
Sense = tuple[str, Any]

# Slots whose phrases match in any inflection.
_INFLECTED = ("noun", "verb", "light", "support")


class Lexicon(NamedTuple):
    """`senses` goes by a phrase's words, and `inflected` by their terms. A sense is a slot and its value."""

    senses: dict[Key, list[Sense]]
    inflected: dict[Key, list[Sense]]
    synonyms: dict[Key, list[Key]]
    means: dict[str, str]
    idioms: re.Pattern[str]
    forms: dict[str, str]
    lists: dict[str, frozenset[str]]


@cache
def lexicon() -> Lexicon:
    data = tomllib.loads(files(__package__).joinpath("english.toml").read_text(encoding="utf-8"))
    senses, inflected, synonyms = dict[Key, list[Sense]](), dict[Key, list[Sense]](), dict[Key, list[Key]]()
    for slot, values in (data["slots"] | {"filler": {"filler": data["fillers"]}}).items():
        for value, phrases in values.items():
            for words in (tuple(phrase.split()) for phrase in _split(phrases)):
                senses.setdefault(words, []).append((slot, value))
                if slot in _INFLECTED or words[-1] == "of":
                    inflected.setdefault(tuple(map(term, words)), []).append((slot, value))
    for group in data["synonyms"].split(";"):
        keys = list(dict.fromkeys(tuple(map(term, phrase.split())) for phrase in _split(group)))
        for key in keys:
            synonyms.setdefault(key, []).extend(other for other in keys if other != key)
    for word, kinds in data["covers"].items():
        synonyms.setdefault((term(word),), []).extend(
            (*verb, *map(term, each.split())) for each in _split(kinds) for verb in ((), ("have",))
        )
    means = {form: meaning for forms, meaning in data["means"].items() for form in _split(forms)}
    # A contraction such as "n't" begins inside a word.
    forms = [
        r"\b" * ("'" not in form[:2]) + re.escape(form) + r"\b"
        for form in sorted(means, key=len, reverse=True)
    ]
    lists = {
        name: frozenset(_split(data[name]))
        for name in ("articles", "compounds", "devices", "fittings", "household", "essential", "punctual")
    } | {"covers": frozenset(data["covers"])}
    return Lexicon(senses, inflected, synonyms, means, re.compile("|".join(forms)), data["forms"], lists)


@cache
def terms_in(name: str) -> frozenset[str]:
    """Returns the terms of one of the lexicon's lists of words."""
    return frozenset(map(term, lexicon().lists[name]))


def senses_of(words: Key, terms: Key) -> list[Sense]:
    """Returns a phrase's senses as it stands, or else as an inflection.

    A stem alone would make "useful" a use.
    """
    if found := lexicon().senses.get(words):
        return found
    is_inflected = any(
        word.endswith(("s", "ed", "ing")) or word in PLAIN_FORMS or word in lexicon().forms for word in words
    )
    return list(dict.fromkeys(lexicon().inflected.get(terms, ()))) if is_inflected else []


def variants(terms: Key) -> list[Key]:
    """Returns the terms with one run of them replaced by each of its synonyms."""
    runs = ((first, beyond) for first in range(len(terms)) for beyond in range(first + 1, len(terms) + 1))
    synonyms = lexicon().synonyms
    return [(*terms[:a], *other, *terms[b:]) for a, b in runs for other in synonyms.get(terms[a:b], ())]


def _split(text: str) -> list[str]:
    return [" ".join(part.split()) for part in text.split(",") if part.strip()]

"""Query parsing: a text cue, taken apart into words to search for, actors and dates."""

from collections.abc import Container
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from itertools import pairwise
from unicodedata import category

from graphmem.engine.text.corpus import Corpus
from graphmem.engine.text.english import (
    ASKS_FOR_HELP,
    ASKS_OF_YOU,
    ASKS_WHEN,
    FIRST_PERSON,
    LOOKS_BACK,
    REQUESTING,
    SECOND_PERSON,
    STOP_WORDS,
    TELLTALES,
)
from graphmem.engine.text.periods import Period, rough_periods_in
from graphmem.engine.text.tokenizer import is_sign, joined, meaningful_signs, normal, symbols, term, words
from graphmem.retrieval.recall.ranker.weights import SHORTEST_SENTENCE

READ_CHARACTERS = 50_000
MOST_ACTORS = 8


@dataclass(frozen=True, slots=True)
class Actor:
    numbers: list[int]
    terms: list[str]
    words: str


@dataclass(frozen=True, slots=True)
class TextQuery:
    sequence: list[str]  # the term of every word, in order
    searched: dict[str, str]  # each term to search for, and the word that it came from
    asides: set[str]  # those that count for little: an actor or a date, which are cues already
    pairs: set[tuple[str, str]]
    actors: list[Actor]
    dates: list[Period]
    date_words: str
    zone: tzinfo
    is_sentence: bool
    is_english: bool
    first_person: bool
    asks_of_you: bool  # It is about what its addressee said.
    asks_when: bool
    is_request: bool  # It asks for help, and not about the past.
    # The numbers of the speaker that "I" means, if the caller has said
    asker: tuple[int, ...] | None = None
    # Terms that may stand in for one of the query's, because they name the same thing
    synonyms: dict[str, list[str]] = field(default_factory=dict)


def parse_query(text: str, corpus: Corpus, now: datetime, zone: tzinfo = UTC) -> TextQuery:
    text = normal(text[:READ_CHARACTERS])
    written = words(text)
    sequence = [term(word) for word in written]
    lower = {word.lower() for word in written}
    is_english = corpus.is_english or not TELLTALES.isdisjoint(lower)
    topical = _topical(written, is_english)
    sure_signs, possible_signs = meaningful_signs(text)
    searched = {sequence[i]: written[i] for i in topical if not is_sign(written[i])}
    searched |= {literal: literal for literal in (*joined(text), *sure_signs, *possible_signs)}
    searched |= {sign: sign for sign in symbols(text) if not written or category(sign) == "So"}
    actors = _actors(corpus, written, sequence, topical)
    dates = [period for period in rough_periods_in(text, now, zone) if period.is_dated]
    said = [text.lower()[period.start : period.stop] for period in dates]
    relative = [
        term(w) for period, own in zip(dates, said, strict=True) if period.is_relative for w in words(own)
    ]
    is_request = ASKS_FOR_HELP.search(text) is not None and LOOKS_BACK.search(text) is None
    asking = REQUESTING.intersection(sequence) if is_request else ()
    return TextQuery(
        sequence=sequence,
        searched=searched,
        asides={*relative, *asking, *possible_signs, *(name for actor in actors for name in actor.terms)},
        pairs={pair for pair in pairwise(sequence) if pair[0] in searched and pair[1] in searched},
        actors=actors,
        dates=dates,
        date_words=", ".join(said),
        zone=zone,
        is_sentence=len(written) >= SHORTEST_SENTENCE,
        is_english=is_english,
        first_person=any(
            _is_first_person(written, i) for i, w in enumerate(written) if w.lower() in FIRST_PERSON
        ),
        asks_of_you=not SECOND_PERSON.isdisjoint(lower) and ASKS_OF_YOU.search(text) is not None,
        asks_when=ASKS_WHEN.match(text) is not None,
        is_request=is_request,
    )


def _actors(corpus: Corpus, written: list[str], sequence: list[str], topical: Container[int]) -> list[Actor]:
    """The first few actors that are named, each once."""
    found: dict[tuple[int, ...], Actor] = {}
    for span, numbers in corpus.speakers.names.find(sequence):
        if len(found) < MOST_ACTORS and any(place in topical for place in span):
            name = slice(span.start, span.stop)
            found.setdefault(
                tuple(sorted(numbers)), Actor(list(numbers), sequence[name], " ".join(written[name]))
            )
    return list(found.values())


def _topical(written: list[str], english: bool) -> dict[int, None]:
    """The places of the words to search for. Only English loses its stop words, and never every word."""
    shouted = all(word.isupper() for word in written)
    kept = [
        i
        for i, word in enumerate(written)
        if not english
        or word.lower().replace("’", "'") not in STOP_WORDS
        or (not shouted and _is_name(word, i))
    ]
    return dict.fromkeys(kept or range(len(written)))


def _is_first_person(written: list[str], place: int) -> bool:
    """Not so in "Nicholas I" or "Meet Me"."""
    word, before = written[place], written[place - 1] if place > 1 else ""
    in_title = word.istitle() and before.istitle() and before.lower() not in STOP_WORDS
    return not in_title


def _is_name(word: str, place: int) -> bool:
    """Whether capitals show that a stop word is something else here, like "US" or "Will"."""
    return len(word) > 1 and (word.isupper() or (place > 0 and word in ("Will", "May")))

"""Documents: a note or a fact as the corpus takes it, and the rows that analysis makes of it."""

import hashlib
from datetime import date
from typing import NamedTuple

import msgspec

from graphmem.core.records import NOWHERE
from graphmem.engine.text.analysis import Analyzer
from graphmem.engine.text.dates import dates_in
from graphmem.engine.text.english import STOP_WORDS
from graphmem.engine.text.gazetteer import name_of
from graphmem.engine.text.tokenizer import parts

LONGEST_REFERENCE_DAYS = 31
LONGEST_MESSAGE = 300  # In a longer note, "yesterday" is seldom relative to when the note was stored.


class Document(msgspec.Struct, frozen=True, array_like=True, gc=False):
    seq: int
    text: str
    seconds: int = 0
    day: date | None = None  # in the space's time zone
    actor: str | None = None
    stream: int = NOWHERE  # only for a turn, which follows the stream's previous turn
    about: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()  # what it can be filtered by
    vectors: bytes = b""  # signed bytes: one vector, or one for each part
    embedding: int = 0  # the embedding in which they count

    @property
    def digest(self) -> int:
        """Tells a document that has changed from one that is merely given again."""
        return int.from_bytes(hashlib.blake2b(msgspec.msgpack.encode(self), digest_size=7).digest())


class Cells(NamedTuple):
    """The numbers of one row. `parts` and `digest` are the document's, and only its first row has them."""

    seq: int
    seconds: int
    day: int
    stream: int
    parts: int
    digest: int
    is_turn: int
    length: int
    whole_length: int
    stop_words: int
    title_length: int
    names_something: int
    tells_time: int
    has_question: int
    ends_asking: int
    is_standing: int
    first_person: int
    second_person: int
    refers_from: int
    refers_until: int


class Terms(NamedTuple):
    """The terms of one row, for each inverted index."""

    words: list[str]
    capitals: list[str]
    phrases: list[str]
    titles: list[str]
    fields: tuple[str, ...]


def rows_of(text: Document, analyzer: Analyzer) -> list[tuple[Cells, Terms]]:
    """A row for each part of the text."""
    pieces, in_stream = parts(text.text), text.stream != NOWHERE
    title = list(dict.fromkeys(t for label in text.about for t in name_of(label) if t not in STOP_WORDS))
    rows: list[tuple[Cells, Terms]] = []
    analyses = [analyzer.analyze(piece) for piece in pieces]
    whole_length = sum([analysis.length for analysis in analyses])
    for piece, analysis in zip(pieces, analyses, strict=True):
        is_message = in_stream or len(text.text) <= LONGEST_MESSAGE
        dates = dates_in(piece, text.day) if text.day and is_message else []
        near = next((d for d in dates if (d.end - d.first).days <= LONGEST_REFERENCE_DAYS), None)
        cells = Cells(
            seq=text.seq,
            seconds=text.seconds,
            day=text.day.toordinal() if text.day else 0,
            stream=text.stream,
            parts=0 if rows else len(pieces),
            digest=0 if rows else text.digest,
            is_turn=in_stream and text.actor is not None,
            length=analysis.length,
            whole_length=whole_length,
            stop_words=analysis.stop_words,
            title_length=min(len(title), 1000),
            names_something=analysis.names_something,
            tells_time=bool(dates),
            has_question=analysis.has_question,
            ends_asking=analysis.ends_asking,
            is_standing=analysis.is_standing,
            first_person=analysis.first_person,
            second_person=analysis.second_person,
            refers_from=near.first.toordinal() if near else 0,
            refers_until=near.end.toordinal() if near else 0,
        )
        # What a note is about counts among its words, though its text may only say "she".
        words = analysis.terms + [term for term in title if term not in analysis.terms]
        fields = () if rows else text.fields
        rows.append((cells, Terms(words, analysis.capitals, analysis.phrases, title, fields)))
    return rows

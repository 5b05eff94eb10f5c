"""Analysed documents as bytes, from which a corpus is loaded without reading their texts again."""

import unicodedata
from collections.abc import Sequence
from itertools import chain, count
from typing import NamedTuple

import msgspec
import numpy as np
import Stemmer

from graphmem.core.arrays import Ints, RowIds
from graphmem.core.columns import pack, unpack
from graphmem.engine.text.analysis import Analyzer
from graphmem.engine.text.documents import Cells, Document, Terms, rows_of
from graphmem.engine.text.postings import Coded

# Raise the number whenever the same documents would give other pages. Spaces then save theirs anew.
VERSION = f"4-{Stemmer.version()}-{unicodedata.unidata_version}"

_RISING = [Cells._fields.index(name) for name in ("seq", "seconds", "day")]


class _Lists(msgspec.Struct, array_like=True):
    """A list of texts for each row, as positions in a vocabulary."""

    vocabulary: list[str]
    codes: bytes
    sizes: bytes


class _Page(msgspec.Struct, array_like=True):
    cells: bytes
    # Each of `Terms`, and then the actors
    lists: list[_Lists]


# The seq and the embedding of each document that has vectors, and those
_Vectors = list[tuple[int, int, bytes]]
_decode_page = msgspec.msgpack.Decoder(_Page).decode
decode_vectors = msgspec.msgpack.Decoder(_Vectors).decode


class Table(NamedTuple):
    """The rows of many pages."""

    columns: dict[str, Ints]
    terms: list[Coded]
    actors: Coded


def encode_rows(texts: Sequence[Document]) -> bytes:
    analyzer = Analyzer()
    rows = [(*row, [text.actor] if text.actor else []) for text in texts for row in rows_of(text, analyzer)]
    cells, terms, actors = zip(*rows, strict=True)
    table = pack(np.array(cells, np.int64).T, _RISING)
    return msgspec.msgpack.encode(_Page(table, [_coded(one) for one in (*zip(*terms, strict=True), actors)]))


def encode_vectors(texts: Sequence[Document]) -> bytes:
    return msgspec.msgpack.encode(
        [(text.seq, text.embedding, text.vectors) for text in texts if text.vectors]
    )


def decode_rows(pages: Sequence[bytes]) -> Table:
    decoded = [_decode_page(page) for page in pages]
    cells = np.concatenate([unpack(page.cells)[0] for page in decoded], axis=1)
    *terms, actors = (_joined([page.lists[at] for page in decoded]) for at in range(len(Terms._fields) + 1))
    return Table(dict(zip(Cells._fields, cells, strict=True)), terms, actors)


def _coded(lists: Sequence[Sequence[str]]) -> _Lists:
    flat = list(chain.from_iterable(lists))
    places = dict(zip(dict.fromkeys(flat), count(), strict=False))
    codes = np.fromiter(map(places.__getitem__, flat), _code_type(len(places)), len(flat))
    return _Lists(list(places), codes.tobytes(), np.array([len(one) for one in lists], "<u4").tobytes())


def _joined(pieces: list[_Lists]) -> Coded:
    """One vocabulary for all. A term's code is first its earliest place among those of the pieces."""
    earliest: dict[str, int] = {}
    listed = chain.from_iterable(piece.vocabulary for piece in pieces)
    places = np.fromiter(map(earliest.setdefault, listed, count()), np.intp)
    numbers = (np.cumsum(places == np.arange(len(places))) - 1)[places]
    codes: list[RowIds] = []
    at = 0
    for piece in pieces:
        codes.append(numbers[at:][np.frombuffer(piece.codes, _code_type(len(piece.vocabulary)))])
        at += len(piece.vocabulary)
    sizes = np.frombuffer(b"".join(piece.sizes for piece in pieces), "<u4").astype(np.intp)
    return Coded(list(earliest), np.concatenate(codes), sizes)


def _code_type(terms: int) -> str:
    return "<u2" if terms <= 1 << 16 else "<u4"

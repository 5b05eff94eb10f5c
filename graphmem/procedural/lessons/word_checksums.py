"""Checksums of word stems, by which a task, a call and a lesson are matched."""

import zlib

import Stemmer

from graphmem.procedural.traces.vocabulary import FUNCTION_WORDS, parts

MAX_FINGERPRINTS = 64
READ_CHARACTERS = 50_000


def fingerprints(text: str, limit: int = MAX_FINGERPRINTS) -> list[int]:
    """Checksums of the first distinct stems, so that a shared lesson needn't carry a task's words."""
    words = [
        piece
        for word in parts(text[:READ_CHARACTERS])
        if word not in FUNCTION_WORDS
        for piece in _pieces(word)
    ]
    # A stemmer isn't thread-safe, and is cheap to make without its cache.
    stems = dict.fromkeys(Stemmer.Stemmer("english", 0).stemWords(words))
    return [zlib.crc32(stem.encode()) for stem in stems][:limit]


def _pieces(word: str) -> list[str]:
    if len(word) < 2 or word.isdigit():
        return []
    unspaced = ord(word[0]) >= 0x2E80
    return [word[at : at + 2] for at in range(len(word) - 1)] if unspaced else [word]

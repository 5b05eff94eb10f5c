"""Feature hashing: vectors for facts without an embedder. They capture spelling, and not meaning.

A term's words and their letter pairs and triples are hashed, with a sign, into `WIDTH` numbers.
A fact's vector is three such blocks side by side, one for each role.
"""

import re
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from graphmem.core.values import fold

WIDTH = 256
DIMENSIONS = 3 * WIDTH
GRAM_SIZES = (2, 3)

Vectors = NDArray[np.float32]

_WORD = re.compile(r"[^\W_]+")


def term_features(text: str) -> Vectors:
    """Of length 1. A term without letters or digits is one word."""
    folded = fold(text)
    features = [f"={folded}"]
    for word in _WORD.findall(folded) or [folded]:
        marked = f"<{word}>"
        features.append(marked)
        features += (marked[at : at + n] for n in GRAM_SIZES for at in range(len(marked) - n + 1))
    digests = b"".join(blake2b(feature.encode(), digest_size=4).digest() for feature in features)
    hashes = np.frombuffer(digests, "<u4")
    return unit(np.bincount(hashes % WIDTH, np.where(hashes >> 31, 1.0, -1.0), WIDTH).astype(np.float32))


def pattern_features(terms: list[str | None]) -> Vectors:
    blocks = [np.zeros(WIDTH, np.float32) if term is None else term_features(term) for term in terms]
    return np.concatenate(blocks)


def text_features(text: str) -> Vectors:
    """A word of a text may play any role."""
    return np.tile(term_features(text), 3)


def unit(vector: Vectors) -> Vectors:
    length = np.linalg.norm(vector)
    return vector / length if length else vector

"""Small embedders whose behaviour is known."""

import re

TOPICS = [
    {"car", "automobile", "vehicle"},
    {"tea", "drink", "beverage"},
    {"dog", "puppy", "hound"},
    {"doctor", "physician"},
]


class Topics:
    """One dimension for each group of synonyms, and one for every other text."""

    name = "topics"

    def embed(self, texts):
        return [self._vector(set(re.findall(r"\w+", text.lower()))) for text in texts]

    def _vector(self, words):
        held = [float(bool(words & topic)) for topic in TOPICS]
        return [*held, 0.0] if any(held) else [*held, 1.0]


class Mirrored(Topics):
    """Another model of the same size."""

    name = "mirrored"

    def embed(self, texts):
        return [vector[::-1] for vector in super().embed(texts)]

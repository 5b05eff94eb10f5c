"""A space's names, aliases, categories and states, by the terms of their words."""

import re
from collections.abc import Iterable, Sequence
from typing import ClassVar

from graphmem.core.records import NOWHERE, Entity, Event, Thing
from graphmem.engine.index.index import Index
from graphmem.engine.text.tokenizer import fold_word, normal, term
from graphmem.retrieval.questions.reader.vocabulary import ARTICLES, COMPOUND_ENDS

Key = tuple[str, ...]

WORD = re.compile(r"[^\W_]+")
LONGEST_NAME = 12
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_POSSESSIVE = re.compile(r"['’]s\b")
_MOST_STATES = 64
_NAME_BYTES = 900


def words_of(name: str) -> list[str]:
    """Of "ToiletFlush", "wine_glass" or "St. Patrick's", as a question would have them."""
    words = [fold_word(word) for word in WORD.findall(_POSSESSIVE.sub("", _CAMEL.sub(" ", normal(name))))]
    return [word for word in words if word not in ARTICLES] or words


def key_of(name: str) -> Key:
    return tuple(map(term, words_of(name)))


class Names:
    """`whole` finds things by a whole name, and `parts` by one word of it."""

    kinds: ClassVar[frozenset[str]] = frozenset({"location", "entity", "event"})
    survives_rewrites: ClassVar[bool] = False

    def __init__(self, index: Index) -> None:
        self.whole: dict[Key, set[int]] = {}
        self.parts: dict[Key, set[int]] = {}
        self.categories: dict[Key, set[int]] = {}
        self.states: dict[Key, set[int]] = {}
        self.keys: dict[int, list[Key]] = {}
        self._filed: dict[int, tuple[object, list[tuple[dict[Key, set[int]], Key]]]] = {}

    def put(self, records: Sequence[Thing]) -> None:
        for thing in records:
            # The events that graphmem noticed are asked about by their entity and its state or place.
            if isinstance(thing, Event) and thing.subject != NOWHERE:
                continue
            if isinstance(thing, Entity) and thing.became != NOWHERE:
                # It has turned out to be another instance.
                self.drop([thing.seq])
                continue
            names, states = (thing.label, *thing.aliases), states_of(thing)
            filed = names, states, getattr(thing, "category", None)
            if thing.seq not in self._filed or self._filed[thing.seq][0] != filed:
                self.drop([thing.seq])
                entries = list(self._entries(*filed))
                self._filed[thing.seq] = filed, entries
                self.keys[thing.seq] = [key for table, key in entries if table is self.whole]
                for table, key in entries:
                    table.setdefault(key, set()).add(thing.seq)

    def drop(self, seqs: Sequence[int]) -> None:
        for seq in seqs:
            self.keys.pop(seq, None)
            for table, key in self._filed.pop(seq, (None, []))[1]:
                table.get(key, set()).discard(seq)
                if not table.get(key, True):
                    del table[key]

    @property
    def nbytes(self) -> int:
        return _NAME_BYTES * len(self._filed)

    def _entries(
        self, names: Iterable[str], states: list[str], category: str | None
    ) -> Iterable[tuple[dict[Key, set[int]], Key]]:
        for words in map(words_of, names):
            # "sink 120" is also "sink", and "tooth_paste" is also "toothpaste".
            unnumbered = words[:-1] if len(words) > 1 and words[-1].isdigit() else words
            for form in (words, unnumbered, ["".join(unnumbered)]):
                yield self.whole, tuple(map(term, form))
            ends = [end for word in words for end in COMPOUND_ENDS if word[3:].endswith(end)]
            yield from ((self.parts, (term(word),)) for word in [*unnumbered, *ends])
        yield from ((self.states, key_of(state)) for state in states)
        if category:
            yield self.categories, key_of(category)


def states_of(thing: Thing) -> list[str]:
    if not isinstance(thing, Entity):
        return []
    told = list(thing.state_counts) if len(thing.state_counts) <= _MOST_STATES else []
    return list(dict.fromkeys([*thing.state_rules, *told, *filter(None, [thing.state])]))

"""A space's things, states and properties, by the terms of the words that can name them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

from graphmem.core.records import NOWHERE, Entity, Event, Thing
from graphmem.core.units import split_name
from graphmem.engine.index.index import Index
from graphmem.engine.text.tokenizer import fold_word, normal, term
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.history.appliances import RUNNING, is_of_appliance, is_power_sensor
from graphmem.episodic.history.kinds import kind_names, kind_of, states_meant, table
from graphmem.episodic.history.sources import has_zones
from graphmem.retrieval.questions.reader.lexicon import Key, lexicon, terms_in, variants

WORD = re.compile(r"[^\W_]+")
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_POSSESSIVE = re.compile(r"['’]s\b")
_DOMAIN = re.compile(r"^[a-z_]+\.(?=\w+$)")
_MOST_PROPERTIES, _NAME_BYTES = 32, 2_000


def words_of(name: str) -> list[str]:
    """Returns the words of "ToiletFlush", "wine_glass" or "St. Patrick's", as a question would have them."""
    words = [fold_word(word) for word in WORD.findall(_POSSESSIVE.sub("", _CAMEL.sub(" ", normal(name))))]
    return [word for word in words if word not in lexicon().lists["articles"]] or words


def key_of(name: str) -> Key:
    return tuple(map(term, words_of(name)))


class Description(NamedTuple):
    """The terms that can describe a thing.

    A description must have one of its `heads`, which say what it is.
    """

    own: Key
    terms: frozenset[str]
    heads: frozenset[str]


class Names:
    """For each key, the seqs of the things that have it: as a `whole` name, as a `part`, or as a state."""

    kinds: ClassVar[frozenset[str]] = frozenset({"location", "entity", "event"})
    survives_rewrites: ClassVar[bool] = False

    def __init__(self, index: Index) -> None:
        self.whole, self.parts = dict[Key, dict[int, Any]](), dict[Key, dict[int, Any]]()
        # These give each thing's own spelling.
        self.states, self.zones = dict[Key, dict[int, Any]](), dict[Key, dict[int, Any]]()
        self.descriptions: dict[int, Description] = {}
        self._filed: dict[int, tuple[object, list[tuple[dict[Key, dict[int, Any]], Key, Any]]]] = {}

    def put(self, records: Sequence[Thing]) -> None:
        for thing in records:
            # The events that graphmem noticed are asked about by their entity and its state or place.
            if isinstance(thing, Event) and thing.subject != NOWHERE:
                continue
            filed = thing.label, *thing.aliases, *_traits(thing)
            if self._filed.get(thing.seq, [None])[0] != filed:
                self.drop([thing.seq])
                # An instance that has turned out to be another has no name of its own.
                entries = list(self._entries(thing)) if getattr(thing, "became", NOWHERE) == NOWHERE else []
                self._filed[thing.seq] = filed, entries
                for by_key, key, spelling in entries:
                    by_key.setdefault(key, {})[thing.seq] = spelling

    def drop(self, seqs: Sequence[int]) -> None:
        for seq in seqs:
            self.descriptions.pop(seq, None)
            for by_key, key, _ in self._filed.pop(seq, (None, []))[1]:
                by_key.get(key, {}).pop(seq, None)
                if not by_key.get(key, True):
                    del by_key[key]

    @property
    def nbytes(self) -> int:
        return _NAME_BYTES * len(self._filed)

    def described(self, snapshot: Snapshot, terms: Key) -> list[int]:
        """Returns the things that the terms describe, as "red mug" or "kitchen lights" do."""
        found = []
        for seq in self.parts.get(terms[-1:], ()):
            (own, known, heads), thing = self.descriptions[seq], snapshot.thing(seq)
            place = self.descriptions.get(getattr(thing, "place", NOWHERE))
            nouns = [each for each in terms if each not in terms_in("devices")] or terms
            if not (known | frozenset(place.own if place else ())).issuperset(terms):
                continue
            # "Home" is not "come home", and neither is "come".
            is_whole = terms_in("essential").intersection(own) <= set(terms) and not terms_in(
                "essential"
            ) >= set(terms)
            if is_whole if isinstance(thing, Event) else nouns[-1] in heads:
                found.append(seq)
        return found

    def meant(
        self, snapshot: Snapshot, words: Key, terms: Key, *, is_plain: bool
    ) -> list[tuple[list[int], list[int]]]:
        """Returns the things with the name and those that it describes: as typed, then by a synonym."""
        whole = [*self.whole.get(terms, ()), *self.whole.get((term("".join(words)),), ())]
        others = variants(terms)
        # "Eat" takes in a dinner, but not the preparing of one.
        loose = (
            others
            if (is_plain or terms in lexicon().synonyms) and not terms_in("covers") >= set(terms)
            else []
        )
        return [
            (list(dict.fromkeys(whole)), self.described(snapshot, terms) if is_plain else []),
            (
                [s for key in others for s in self.whole.get(key, ())],
                [s for key in loose for s in self.described(snapshot, key)],
            ),
        ]

    def _entries(self, thing: Thing) -> Iterable[tuple[dict[Key, dict[int, Any]], Key, Any]]:
        terms, heads = set[str](), set[str]()
        names = [words_of(_DOMAIN.sub("", split_name(name)[0])) for name in (thing.label, *thing.aliases)]
        yield self.whole, key_of(thing.label), None
        for words in filter(None, names):
            # "sink 120" is also "sink", and "tooth_paste" is also "toothpaste".
            bare = words[:-1] if len(words) > 1 and words[-1].isdigit() else words
            yield from ((self.whole, tuple(map(term, form)), None) for form in (words, bare, ["".join(bare)]))
            ends = [end for end in lexicon().lists["compounds"] if bare[-1][3:].endswith(end)]
            yield from (
                (self.whole, key_of(f"{bare[-1].removesuffix(end)} {end}"), None)
                for end in ends * (len(bare) == 1)
            )
            terms.update(map(term, [*words, *ends]))
            heads.update(map(term, [*_heads(thing, bare), *ends]))
        if isinstance(thing, Entity):
            nouns = [key_of(name) for name in kind_names(thing)]
            values = [
                value
                for value in list(thing.properties.values())[:_MOST_PROPERTIES]
                if isinstance(value, str)
            ]
            terms.update(
                *nouns, *(key_of(value[:40]) for value in values), terms_in("devices") if thing.guid else ()
            )
            heads.update(key[-1] for key in nouns if key)
            if isinstance(device := thing.properties.get("device"), str) and is_of_appliance(thing):
                heads.update(key_of(device)[-1:])
            # By its stem, "close" is "closed" before it is "closing".
            states = sorted(_state_words(thing), key=lambda state: not state.endswith("ing"))
            yield from ((self.states, key_of(state), state) for state in states)
            yield from ((self.states, tuple(words_of(state)), state) for state in states)
            if has_zones(thing):
                yield from (
                    (self.zones, key_of(zone), zone)
                    for zone in ("home", *thing.state_counts)
                    if zone != "not_home"
                )
        own = tuple(map(term, names[0]))
        self.descriptions[thing.seq] = Description(own, frozenset(terms), frozenset(heads))
        yield from ((self.parts, (each,), None) for each in terms)


def _heads(thing: Thing, words: list[str]) -> list[str]:
    """Returns the words of a name that say what the thing is: a "coffee table" is a table, and no coffee."""
    is_proper = all(word[0].isupper() for word in thing.label.split()) and len(words) == 2
    if (
        is_proper
        and isinstance(thing, Entity)
        and kind_of(thing).key in ("", "person")
        and not thing.state_counts
    ):
        # People go by their first names too.
        return words if kind_of(thing).key or not (thing.guid or thing.category) else words[-1:]
    links = [at for at, word in enumerate(words) if at and word in ("of", "with", "in", "on", "for", "at")]
    nouns = words[: links[0]] if links else words
    named = [word for word in nouns if word not in lexicon().lists["devices"] | lexicon().lists["fittings"]]
    return [nouns[-1], *named[-1:], *(words[-1:] if links and words[links[0]] == "of" else ())]


def _traits(thing: Thing) -> tuple[object, ...]:
    """Returns all else that a thing's entries depend on."""
    if not isinstance(thing, Entity):
        return ()
    values = (value for value in list(thing.properties.values())[:_MOST_PROPERTIES] if isinstance(value, str))
    return (
        thing.category,
        thing.guid,
        thing.unit,
        thing.became,
        *thing.state_counts,
        *thing.state_rules,
        *values,
    )


def _state_words(entity: Entity) -> list[str]:
    """Returns the entity's states, and the everyday words for those that it could be in."""
    if not entity.state_counts:
        return [*([RUNNING] if is_power_sensor(entity) else []), *entity.state_rules]
    kind = kind_of(entity)
    words = [
        *sum(kind.words, ()),
        *sum(kind.states, ()),
        *(word for pair in table().opposites for side in pair for word in side),
    ]
    return [
        # A zone is asked about as a place.
        *(() if has_zones(entity) else entity.state_counts),
        *(w for w in dict.fromkeys(words) if states_meant(entity, w)),
        *entity.state_rules,
    ]

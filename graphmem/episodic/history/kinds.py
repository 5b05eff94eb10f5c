"""Kinds of thing: what an entity is, what its states mean and what it measures, from `kinds.toml`."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from graphmem.core.records import Entity
from graphmem.core.units import split_name
from graphmem.core.values import fold
from graphmem.episodic.episodes.units import unit_of

IN_USE = "in use"
_OTHERS = ("*",)
_ENTITY_ID = re.compile(r"([a-z_]+)\.[\w ]+")

Words = tuple[str, ...]


class Kind(NamedTuple):
    """A kind of thing that has states. Each pair is of its use and then its rest."""

    key: str
    names: Words
    states: tuple[Words, Words]
    words: tuple[Words, Words]
    zones: bool = False
    detects: bool = False
    presence: bool = False
    safety: bool = False


class Quantity(NamedTuple):
    """What a sensor's readings measure."""

    key: str
    names: Words
    units: Words = ()
    much: Words = ()
    little: Words = ()
    adds_up: bool = False
    rate: str | None = None


class Table(NamedTuple):
    kinds: dict[str, Kind]
    quantities: dict[str, Quantity]
    opposites: list[tuple[Words, Words]]
    taking: Words
    releasing: Words
    alarming: Words
    of_appliances: Words


@cache
def table() -> Table:
    """Reads `kinds.toml`, once."""
    data = tomllib.loads(files(__package__).joinpath("kinds.toml").read_text(encoding="utf-8"))

    def kind(key: str, in_use: str = "on", at_rest: str = "off", names: str = "", **rest: Any) -> Kind:
        is_sensor = key == "binary_sensor" or rest.get("detects") or rest.get("presence")
        lists = [
            rest.pop("words", ["", ""]),
            ["", ""] if rest.get("zones") else data["any_kind"],
            data["any_sensor"] if is_sensor else ["", ""],
        ]
        use, idle = (_split(", ".join(side)) for side in zip(*lists, strict=True))
        return Kind(key, _split(names), (_split(in_use), _split(at_rest)), (use, idle), **rest)

    def quantity(key: str, adds_up: bool = False, rate: str | None = None, **lists: str) -> Quantity:
        return Quantity(
            key, adds_up=adds_up, rate=rate, **{name: _split(text) for name, text in lists.items()}
        )

    return Table(
        {key: kind(key, **row) for key, row in data["kinds"].items()},
        {key: quantity(key, **row) for key, row in data["quantities"].items()},
        [(_split(one), _split(other)) for one, other in data["opposites"]],
        _split(data["taking"]),
        _split(data["releasing"]),
        _split(data["alarming"]),
        _split(data["of_appliances"]),
    )


def kind_of(entity: Entity) -> Kind:
    """Returns an entity's kind, from its category and a guid such as `light.desk`, or else from its label."""
    return _kind(entity.guid, entity.category, entity.label)


def quantity_of(entity: Entity) -> Quantity | None:
    """Returns what an entity's readings measure, from its category, else its unit, else its label."""
    return _quantity(entity.category, unit_of(entity), entity.label)


def states_meant(entity: Entity, word: str) -> frozenset[str] | None:
    """Returns the folded states of the entity that an everyday word stands for.

    None means that the entity is not known to be capable of it, as a lamp can't be locked.
    """
    kind, word = kind_of(entity), fold(word)
    known = set(map(fold, [*entity.state_counts, *filter(None, [entity.state])]))
    sides = [
        known - set(other) if own == _OTHERS else set(own) for own, other in (kind.states, kind.states[::-1])
    ]
    if known & (sides[0] | sides[1]):
        for words, states in zip(kind.words, sides, strict=True):
            if word in words:
                return frozenset(states)
        if kind.key and word in sides[0] | sides[1]:
            return frozenset([word])
    for pair in table().opposites:
        for own, other in (pair, pair[::-1]):
            if word in own and not known.isdisjoint(own + other):
                return frozenset(own)
    return frozenset([word]) if word in known else None


def everyday_word(entity: Entity, state: str) -> str:
    """Returns how people say a state: "open" for a door's `on`, and "away" for `not_home`."""
    kind = kind_of(entity)
    if kind.key and fold(state) in ("on", "off", "not_home"):
        words = kind.words[fold(state) != "on"]
        return (
            state
            if fold(state) in words or fold(state) not in (*sum(kind.states, ()), "not_home")
            else words[0]
        )
    return state


def kind_names(entity: Entity) -> list[str]:
    """Returns the nouns for what an entity is: its kind's, its category, and the last word of its label."""
    quantity = None if entity.state_counts else quantity_of(entity)
    names = kind_of(entity).names if quantity is None else quantity.names
    return [*names, *filter(None, [" ".join(_words(entity.category or ""))]), *_words(entity.label)[-1:]]


def of_kind(entities: Iterable[Entity], noun: str) -> list[Entity]:
    """Returns the entities that a noun such as "window" or "doors" stands for."""
    forms = {noun := " ".join(_words(noun)), noun.removesuffix("s"), noun.removesuffix("es"), f"{noun}s"}
    return [entity for entity in entities if not forms.isdisjoint(kind_names(entity))]


@lru_cache(maxsize=4096)
def _kind(guid: str | None, category: str | None, label: str) -> Kind:
    kinds, named = table().kinds, _ENTITY_ID.fullmatch(guid or label)
    domain, device_class = named[1] if named else "", "_".join(_words(category or ""))
    keys = [f"{domain}.{device_class}", "" if domain == "binary_sensor" else domain, device_class]
    if found := next((kinds[key] for key in keys if key and key in kinds), None):
        return found
    if found := next((kind for kind in kinds.values() if device_class in kind.names), None):
        return found
    # A label is weak evidence, so it is trusted only for the plainest nouns.
    noun = "".join(_words(label)[-1:]).removesuffix("s")
    return kinds[noun if noun in ("door", "window") and not category else domain if domain in kinds else ""]


@lru_cache(maxsize=4096)
def _quantity(category: str | None, unit: str | None, label: str) -> Quantity | None:
    quantities, words = table().quantities, _words(label)
    if found := quantities.get("_".join(_words(category or ""))):
        return found
    if found := next((each for each in quantities.values() if unit in each.units), None):
        return found
    if "per" in words:
        return None
    # The last noun says what is measured: "water temperature" is no water.
    for end in range(len(words), 0, -1):
        for name in (" ".join(words[max(end - size, 0) : end]) for size in (2, 1)):
            if found := next((each for each in quantities.values() if name in each.names), None):
                return found if end == len(words) or not found.adds_up or words[end] in _OF_USE else None
    return None


# What may follow the name of a quantity that adds up. A "water level" or a "gas pressure" doesn't.
_OF_USE = {
    "meter",
    "use",
    "usage",
    "used",
    "consumption",
    "consumed",
    "total",
    "today",
    "produced",
    "production",
}


def _words(name: str) -> list[str]:
    """The words of a name, without its unit and without a number at its end."""
    words = re.findall(r"[^\W_]+", fold(split_name(name)[0]))
    return words[:-1] if len(words) > 1 and words[-1].isdigit() else words


def _split(text: str) -> Words:
    return tuple(filter(None, map(str.strip, text.split(","))))

"""Rows that differ only in their time and readings: a template is checked once, and the rest is columns."""

import json
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphmem.core.times import to_datetime
from graphmem.episodic.episodes.schema import Observation
from graphmem.exchange.ingest.fingerprints import canonical, digest_of
from graphmem.exchange.ingest.schema import readings_in
from graphmem.exchange.ingest.source import ORDINARY_YEARS, Entry

_FIELDS = frozenset({"time", "entities", "stream", "location"})
_NAMING = ("label", "guid", "category", "unit", "state_class")
_SIGHTING_FIELDS = frozenset({*_NAMING, "state"})
# Stand-ins that show where the values and the time go in a row's canonical text.
_VALUE, _TIME = 1234567.891011, "2222-11-22T11:22:11Z"

Values = tuple[float, ...]


class Template(NamedTuple):
    # Checked and named, with stand-ins for its readings and no time. States that are words belong to it.
    observation: dict[str, Any]
    checked: Observation
    # Its canonical text before it was named, with a %r for each value and a %s for the time.
    text: bytes
    naming: int

    @property
    def has_words(self) -> bool:
        return readings_in(self.checked) < len(self.checked.entities)

    def filled(self, time: int, values: Sequence[float]) -> dict[str, Any]:
        left = iter(values)
        sightings = [_with_reading(each, left) for each in self.observation["entities"]]
        return self.observation | {"entities": sightings, "time": to_datetime(time).isoformat()}


def digests(texts: Iterable[bytes], times: Sequence[int], values: Sequence[Values]) -> list[bytes]:
    """Returns what `fingerprint` would give the rows, from their templates' texts."""
    moments = np.array(times, "datetime64[us]").astype("S26").tolist()
    return [
        digest_of(text % (*own, moment.removesuffix(b".000000")))
        for text, own, moment in zip(texts, values, moments, strict=True)
    ]


def shape_of(entry: Entry) -> tuple[Hashable, Values] | None:
    """All that the entry says but its time and readings, and those readings. None if it fits no template."""
    observation, things = entry.observation, entry.observation.get("entities")
    if entry.time is None or entry.time.year not in ORDINARY_YEARS or entry.firing or entry.cause:
        return None
    if type(things) is not list or not things or not observation.keys() <= _FIELDS:
        return None
    shape, values = [observation.get("stream"), observation.get("location")], []
    for thing in things:
        state: Any = thing.get("state") if type(thing) is dict and thing.keys() <= _SIGHTING_FIELDS else None
        if type(state) in (float, int) and abs(state) < 1e300:
            values.append(float(state))
        elif type(state) is not str:
            return None
        shape += (*map(thing.get, _NAMING), state if type(state) is str else None)
    if not all(part is None or type(part) is str for part in shape):
        return None
    return (*shape, *(entry.naming or {}).items()), tuple(values)


def with_stand_ins(entry: Entry, values: Values) -> Entry:
    """A copy with a stand-in for each reading and for the time."""
    stand_ins = iter([_VALUE] * len(values))
    sightings = [_with_reading(thing, stand_ins) for thing in entry.observation["entities"]]
    return entry._replace(observation=entry.observation | {"entities": sightings, "time": _TIME})


def text_of(stand_in: Entry, values: Values) -> bytes | None:
    """The `text` of a template, or None if a name looks like a stand-in, or a word is read as a number."""
    checked, value = Observation.model_validate(stand_in.observation), json.dumps(_VALUE)
    text = canonical(checked).replace("%", "%%")
    if (text.count(value), readings_in(checked), text.count(_TIME)) != (len(values), len(values), 1):
        return None
    return text.replace(value, "%r").replace(_TIME, "%sZ").encode()


def _with_reading(sighting: dict[str, Any], values: Iterator[float]) -> dict[str, Any]:
    return sighting | ({} if type(sighting["state"]) is str else {"state": next(values)})

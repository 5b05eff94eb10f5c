"""Templates: rows of readings that differ only in their time and values are checked and named once."""

import json
from collections.abc import Hashable
from datetime import datetime
from typing import Any, NamedTuple

from graphmem.episodic.episodes.schema import Observation
from graphmem.exchange.ingest.fingerprints import canonical, digest_of
from graphmem.exchange.ingest.source import Entry

_FIELDS = frozenset({"time", "entities", "stream", "location"})
_NAMING = ("label", "guid", "category", "unit", "state_class")
_SIGHTING_FIELDS = frozenset({*_NAMING, "state"})
# Stand-ins that show where the values and the time go in a row's canonical text.
_VALUE, _TIME = 1234567.891011, "2222-11-22T11:22:11Z"


class Template(NamedTuple):
    # Checked and named, with stand-ins for its readings and no time.
    observation: dict[str, Any]
    # Its canonical text before it was named, with a %r for each value and a %s for the time.
    text: str
    naming: int

    def digest(self, time: datetime, values: list[float]) -> bytes:
        """What `fingerprint` would give the row. `time` is in UTC."""
        return digest_of((self.text % (*values, time.isoformat()[:-6])).encode())

    def filled(self, time: datetime, values: list[float]) -> dict[str, Any]:
        sightings = [
            each | {"state": value} for each, value in zip(self.observation["entities"], values, strict=True)
        ]
        return self.observation | {"entities": sightings, "time": time.isoformat()}


def shape_of(entry: Entry) -> tuple[Hashable, list[float]] | None:
    """All that the entry says but its time and readings, and those readings. None if it says more."""
    observation, time = entry.observation, entry.time
    things = observation.get("entities")
    if (
        time is None
        or entry.firing
        or type(things) is not list
        or not things
        or not observation.keys() <= _FIELDS
    ):
        return None
    shape, values = [observation.get("stream"), observation.get("location")], []
    for thing in things:
        value: Any = thing.get("state") if type(thing) is dict else None
        if not (type(value) in (float, int) and thing.keys() <= _SIGHTING_FIELDS and abs(value) < 1e300):
            return None
        values.append(float(value))
        shape += map(thing.get, _NAMING)
    if not (is_ordinary(time) and all(part is None or type(part) is str for part in shape)):
        return None
    return (*shape, *(entry.naming or {}).items()), values


def is_ordinary(time: datetime) -> bool:
    """Whether an observation is sure to accept it."""
    return 2 < time.year < 9998


def with_stand_ins(entry: Entry) -> Entry:
    """A copy with a stand-in for each reading and for the time."""
    sightings = [thing | {"state": _VALUE} for thing in entry.observation["entities"]]
    return entry._replace(observation=entry.observation | {"entities": sightings, "time": _TIME})


def text_of(stand_in: Entry) -> str | None:
    """The `text` of a template, or None if a name looks like one of the stand-ins."""
    text = canonical(Observation.model_validate(stand_in.observation)).replace("%", "%%")
    value, time = json.dumps(_VALUE), _TIME
    if (text.count(value), text.count(time)) != (len(stand_in.observation["entities"]), 1):
        return None
    return text.replace(value, "%r").replace(time, "%sZ")

"""Sensor lookup table: the names, rooms and state names that a log leaves out."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from graphmem.exchange.ingest.formats.logs import cells
from graphmem.exchange.ingest.formats.logs.columns import header_key
from graphmem.exchange.ingest.formats.logs.dialects import NoHeader, find_table
from graphmem.exchange.ingest.formats.logs.json_rows import is_json, json_rows
from graphmem.exchange.ingest.source import BadRow, Row, Source, open_source

MAX_LEGEND_LINE = 300

_NAMES = {
    "sensor": ["entityid", "sensorid", "id", "guid", "sensor", "entity", "device", "key"],
    "name": ["name", "label", "friendlyname", "sensorname"],
    "room": ["room", "location", "place", "area", "zone"],
    "category": ["category", "type", "deviceclass"],
    "states": ["states", "statenames"],
}
_KNOWN = {name for names in _NAMES.values() for name in names}
_LEGEND = re.compile(r"""[#\s]*(?:\[\s*(\w+)\s*\]|(\w*\d+)\s*[:=])\s*['"]?(.*?[^\s'",;])['"\s,;]*""")
_ARROW = re.compile(r"\s*(?:=>|->|→|=|:)\s*")


@dataclass(frozen=True)
class Sensor:
    name: str | None = None
    room: str | None = None
    category: str | None = None
    states: dict[str, str] = field(default_factory=dict)

    def state(self, raw: Any) -> Any:
        return self.states.get(_key(raw), raw)


class Lookup:
    """Sensors by the id or name that a log gives them, in any case."""

    def __init__(self, sensors: dict[str, Sensor], warnings: Iterable[str] = ()) -> None:
        self._sensors = sensors
        self.warnings = list(warnings)

    def find(self, *names: Any) -> Sensor | None:
        return next(
            (self._sensors[key] for key in map(_key, filter(None, names)) if key in self._sensors), None
        )

    def names_states(self, names: Iterable[Any]) -> bool:
        """Whether it renames a state of any of these sensors."""
        return any(sensor.states for sensor in map(self.find, names) if sensor)


def _key(value: Any) -> str:
    text = str(cells.label(value)).casefold()
    return text.removesuffix(".0") if text[:1].isdigit() else text


def read_legend(preamble: Iterable[str]) -> dict[str, str]:
    """Names that a log lists above its header, as `[5] 'Front door'` or `5: Front door`."""
    entries = [
        entry for line in preamble if len(line) <= MAX_LEGEND_LINE and (entry := _LEGEND.fullmatch(line))
    ]
    return {entry[1] or entry[2]: cells.label(entry[3]) for entry in entries}


def read_lookup(path: str | Path) -> Lookup:
    """A table or JSON file with a sensor a row, or one JSON object keyed by sensor."""
    sensors: dict[str, Sensor] = {}
    with open_source(path) as source:
        source.remedy = "save it as UTF-8"
        for row in _rows(source):
            if isinstance(row, BadRow):
                raise source.error(row.cause, row.line)
            try:
                for key, sensor in _sensors(row.cells):
                    if sensors.setdefault(key, sensor) != sensor:
                        raise ValueError(f"the sensor {key!r} is described twice, differently")
            except ValueError as error:
                raise source.error(str(error), row.line) from None
        if not sensors:
            raise source.error("the lookup file lists no sensors")
    return Lookup(sensors, [f"{source.name}: {text}" for text in source.notices])


def _rows(source: Source) -> Iterator[Row | BadRow]:
    if is_json(source):
        return json_rows(source)
    try:
        table = find_table(source, lambda names: sum(header_key(name) in _KNOWN for name in names))
    except NoHeader:
        raise source.error("a lookup file needs a header, such as sensor,name,room,on,off") from None
    return table.rows() if table else iter(())


def _sensors(record: dict[str, Any]) -> Iterator[tuple[str, Sensor]]:
    keys = [name for wanted in _NAMES["sensor"] for name in record if header_key(name) == wanted]
    if keys:
        if cells.is_blank(record[keys[0]]):
            raise ValueError(f"its {keys[0]!r} is empty")
        # Beside an id, a column such as "sensor" is the name.
        rest = {"name" if name in keys else name: value for name, value in record.items() if name != keys[0]}
        yield _key(record[keys[0]]), _sensor(rest)
    elif any(header_key(name) in _KNOWN for name in record):
        raise ValueError("nothing says which sensor is meant. Add a column called 'sensor'")
    else:
        for key, entry in record.items():
            yield _key(key), _sensor(entry if isinstance(entry, dict) else {"room": entry})


def _sensor(record: dict[str, Any]) -> Sensor:
    """Any column that isn't known is a raw state, and its cell is that state's name."""
    given: dict[str, Any] = {}
    states: dict[str, Any] = {}
    for name, value in record.items():
        meaning = next((meaning for meaning, names in _NAMES.items() if header_key(name) in names), None)
        if cells.is_blank(value):
            continue
        if meaning == "states":
            states |= _states(cells.structure(value))
        elif meaning is None:
            states[name] = value
        elif not isinstance(cells.label(value), str):
            raise ValueError(f"{name!r} must be text")
        elif given.setdefault(meaning, cells.label(value)) != cells.label(value):
            raise ValueError(f"two columns give the {meaning}; keep one")
    return Sensor(**given, states={_key(raw): str(cells.label(name)) for raw, name in states.items()})


def _states(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    pairs = [_ARROW.split(str(item)) for item in cells.items(value, several=True)]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError(f"write states as on=opened|off=closed, not {value!r}")
    return dict(pairs)


def describe(observation: dict[str, Any], legend: dict[str, str], lookup: Lookup) -> list[str]:
    """Give an observation's sensors their names, rooms and states. Returns those that `lookup` lacks."""
    sightings, missing = [], []
    for thing in observation.get("entities", ()):
        sighting = dict(thing) if isinstance(thing, dict) else {"label": thing}
        code = sighting.get("guid") or sighting.get("label")
        if isinstance(code, str) and code == sighting.get("label", code) and code in legend:
            sighting["label"] = legend[code]
        if sensor := lookup.find(code, sighting.get("label")):
            _apply(sensor, code, sighting, observation)
        else:
            missing.append(str(code))
        sightings.append(sighting)
    if sightings:
        observation["entities"] = sightings
    return missing


def _apply(sensor: Sensor, code: Any, sighting: dict[str, Any], observation: dict[str, Any]) -> None:
    if sensor.name:
        sighting |= {"guid": code, "label": sensor.name}
    if sensor.category:
        sighting.setdefault("category", sensor.category)
    if "state" in sighting:
        sighting["state"] = sensor.state(sighting["state"])
    if sensor.room and "location" not in observation:
        state = sighting.get("state")
        unattended = type(state) in (int, float) or state in (cells.GAP, "unavailable")
        # A thermometer reports with nobody there, so it is placed without making a visit.
        alone = len(observation["entities"]) == 1
        visited = alone and ("end_time" in observation or not unattended)
        (observation if visited else sighting).setdefault("location", sensor.room)

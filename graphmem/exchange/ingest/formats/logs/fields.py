"""Row conversion: the cells of one row as the fields of an observation."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from graphmem.core.units import UNIT, split_name
from graphmem.core.values import MAX_ID, fold
from graphmem.exchange.ingest.formats.homeassistant import meaning_in
from graphmem.exchange.ingest.formats.logs import cells
from graphmem.exchange.ingest.formats.logs.columns import (
    READINGS,
    Columns,
    header_key,
    is_plural,
    unknown_field,
)
from graphmem.exchange.ingest.source import BadRow, Entry

INFLUX_FRAMING = ("result", "table", "_start", "_stop")

_CLOCK_ONLY = re.compile(r"\d\d?:\d\d")
_MIDNIGHT = re.compile(r"[ T]00:00(:00)?$")
_NOTHING: tuple[Any, ...] = (None, "", [], {})
_GEOMETRY_KEYS = {
    ("pose", 2): ("x", "y"),
    ("pose", 4): ("x", "y", "z", "yaw"),
    ("view", 1): ("range",),
    ("view", 2): ("range", "fov"),
}


class Fields:
    """Reads everything but the times. `influx` says that the rows are points of InfluxDB's series."""

    def __init__(self, numbers: cells.Numbers, *, text_states: bool, influx: bool) -> None:
        self._numbers, self._text_states, self._influx = numbers, text_states, influx
        self._details = ("guid", cells.label), ("category", cells.label), ("confidence", numbers.confidence)

    def of(self, row: dict[str, Any], columns: Columns) -> dict[str, Any]:
        observation = {
            name: cells.label(cell)
            for name in ("id", "stream", "actor", "location", "embedder", "auto_freeze", "caused_by")
            if not cells.is_blank(cell := cell_of(row, columns, name))
        }
        if isinstance(place := cells.structure(observation.get("location")), dict):
            observation["location"] = place
        if isinstance(author := observation.get("actor"), dict):
            observation["actor"] = author.get("name") or author.get("role") or author
        sightings = self._sightings(row, columns)
        if self._influx or READINGS in columns.of:
            sightings = self._series(row, columns, sightings)
        observation |= {
            "text": cells.text_of(cell_of(row, columns, "text")),
            "entities": sightings,
            "events": _listed(row, columns, "events"),
            "properties": _properties(row, columns),
            "vector": cells.structure(cell_of(row, columns, "vector")),
        }
        for name in filter(columns.of.__contains__, ("pose", "view")):
            observation[name] = self._geometry(row, columns, name)
        return {name: value for name, value in observation.items() if value not in _NOTHING}

    def _sightings(self, row: dict[str, Any], columns: Columns) -> list[Any]:
        things = _listed(row, columns, "entities")
        details = {
            name: read(cell)
            for name, read in self._details
            if not cells.is_blank(cell := cell_of(row, columns, name))
        } | self._state(cell_of(row, columns, "state"))
        if type(details.get("state")) in (int, float):
            details = _meaning(row, columns) | details
        if "position" in columns.of and (position := self._geometry(row, columns, "position")):
            details["position"] = position
            things = things or ([] if "guid" in details else [{}])
        if "guid" in details:
            if len(things) > 1:
                raise ValueError(f"one id, {details['guid']!r}, is given for {len(things)} entities")
            things = things or [details["guid"]]
        if "state" in details and details["state"] != cells.GAP and not things:
            raise ValueError(f"it gives the state {details['state']!r}, but no entity")
        return [details | (thing if isinstance(thing, dict) else {"label": thing}) for thing in things]

    def _geometry(self, row: dict[str, Any], columns: Columns, name: str) -> Any:
        given = [row[column] for column in columns.of[name]]
        if all(cell in _NOTHING for cell in given):
            return None
        if len(given) == 1 and isinstance(whole := cells.structure(given[0]), list | dict):
            return whole
        numbers = list(map(self._numbers.state, given))
        if odd := [
            cell for cell, number in zip(given, numbers, strict=True) if type(number) not in (int, float)
        ]:
            raise ValueError(f"its {name} holds {odd[0]!r:.40}, which is no finite number")
        keys = _GEOMETRY_KEYS.get((name, len(numbers)))
        return dict(zip(keys, numbers, strict=True)) if keys else numbers

    def _state(self, cell: Any) -> dict[str, Any]:
        if self._text_states and not cells.is_blank(cell):
            return dict(as_text({"state": cell}))
        if (state := self._numbers.state(cell)) is None:
            return {}
        return {"state": state} | (
            {"unit": unit} if type(state) is float and (unit := cells.unit_in(cell)) else {}
        )

    def _series(self, row: dict[str, Any], columns: Columns, things: list[Any]) -> list[Any]:
        """One quantity of two devices, or of two rooms, is two entities with one label."""
        if self._influx:
            apart = {*INFLUX_FRAMING, "_time", "_value", "_field", *columns.of.get(READINGS, ())}
            owners = [row[name] for name in sorted(row.keys() - apart) if row[name]]
        else:
            owners = [
                cell_of(row, columns, name) for name in ("location", "entities", "guid") if name in columns.of
            ]
        path = ["" if cells.is_blank(each) else str(cells.label(each)) for each in owners]

        def named(quantity: str) -> dict[str, Any]:
            return {"label": quantity} | ({"guid": _guid([*path, quantity])} if path else {})

        if READINGS in columns.of:
            states = ((cells.label(name), self._state(row[name])) for name in sorted(columns.of[READINGS]))
            stated = [thing for thing in things if "state" in thing]
            return stated + [named(name) | state for name, state in states if state]
        if not things or not (quantity := row.get("_field")):
            return things
        if quantity != "value":
            return [things[0] | named(quantity)]
        # Such a field says nothing. Home Assistant writes it, and gives the entity in a tag.
        if entity := row.get("entity_id"):
            return [things[0] | {"label": entity}]
        return [things[0] | named(quantity) | {"label": row.get("_measurement") or quantity}]


def joined_frames(entries: Iterable[Entry | BadRow]) -> Iterator[Entry | BadRow]:
    """A table has a row for each detection. Rows in a run that differ in nothing else are one frame."""

    def frame_of(entry: Entry | BadRow) -> object:
        if isinstance(entry, BadRow) or entry.time is None:
            return entry.line
        return {name: value for name, value in entry.observation.items() if name != "entities"}

    for _, (first, *others) in groupby(entries, frame_of):
        if others and isinstance(first, Entry):
            rows = [first, *(other for other in others if isinstance(other, Entry))]
            first.observation["entities"] = [
                each for row in rows for each in row.observation.get("entities", ())
            ]
        yield first


def _meaning(row: dict[str, Any], columns: Columns) -> dict[str, str]:
    """Returns the unit and the state class that other columns or the header give a row's reading."""
    unit, state_class = (cells.label(cell_of(row, columns, name)) for name in ("unit", "state_class"))
    # A column that is only called "unit" may hold a flat's number.
    is_unit = (
        isinstance(unit, str)
        and not cells.is_blank(unit)
        and (re.fullmatch(UNIT, unit) or not header_key(columns.of["unit"][0]).endswith(("unit", "units")))
    )
    meaning = {"unit": unit if is_unit else split_name(columns.of["state"][0])[1], "state_class": state_class}
    return {name: value for name, value in meaning.items() if not cells.is_blank(value)}


def _guid(names: list[str]) -> str:
    path = "/".join(map(fold, names))
    return path if len(path) <= MAX_ID else hashlib.blake2b(path.encode(), digest_size=16).hexdigest()


def as_text(sighting: Any) -> Any:
    """The sighting, with a state that stays as it is spelt."""
    if isinstance(sighting, dict) and "state" in sighting:
        return sighting | {"state": cells.label(sighting["state"]), "text_state": True}
    return sighting


def has_odd_guid(observation: dict[str, Any]) -> bool:
    """Labels match whatever their spaces, but a guid that was padded or pasted names another thing."""
    things = observation.get("entities")
    guids = (
        (thing.get("guid") for thing in things if isinstance(thing, dict)) if isinstance(things, list) else ()
    )
    return any(isinstance(guid, str) and guid != " ".join(guid.split()) for guid in guids)


def friendly_naming(row: dict[str, Any], columns: Columns) -> dict[str, str]:
    """What the attributes of a state from Home Assistant call its entity and unit, where no column does."""
    attributes = row["attributes"] if isinstance(row["attributes"], dict) else {}
    wanted = (("label", "entities", "friendly_name"), ("category", "category", "device_class"))
    return {
        name: cells.label(attributes[key])
        for name, field, key in wanted
        if field not in columns.of and isinstance(attributes.get(key), str) and attributes[key].strip()
    } | {name: value for name, value in meaning_in(attributes).items() if name not in columns.of}


def own_fields(record: dict[str, Any], columns: Columns) -> dict[str, Any]:
    """A program wrote this for graphmem, so values stay as they are and a stray key is a mistake."""
    if columns.unused:
        raise ValueError(unknown_field(columns.unused[0], record[columns.unused[0]]))
    fields = {name: record[name] for name in columns.of if record.get(name) not in _NOTHING}
    for name in ("entities", "events"):
        if isinstance(fields.get(name), str | dict):
            fields[name] = [fields[name]]
    if type(fields.get("id")) is int:
        fields["id"] = str(fields["id"])
    return {name: value for name, value in fields.items() if name not in ("time", "end_time", "ignore")}


def cell_of(row: dict[str, Any], columns: Columns, name: str) -> Any:
    return row[columns.of[name][0]] if name in columns.of else None


def time_cells(row: dict[str, Any], columns: Columns) -> tuple[Any, Any]:
    """The start and the end, each joined to its date where that has a column of its own."""
    date = cell_of(row, columns, "date")
    start = _dated(cell_of(row, columns, "time"), date)
    return start, _dated(cell_of(row, columns, "end_time"), cell_of(row, columns, "end_date") or date)


def _dated(time: Any, date: Any) -> Any:
    if cells.is_blank(time):
        return None
    if date and isinstance(time, str) and _CLOCK_ONLY.match(time):
        return f"{_MIDNIGHT.sub('', str(date))} {time}"
    return time


def _listed(row: dict[str, Any], columns: Columns, name: str) -> list[Any]:
    """Only a column with a plural name is split, so a sensor called "Door, front" stays one."""
    return [
        item
        for column in columns.of.get(name, ())
        if not cells.is_blank(row[column])
        for item in cells.items(row[column], several=is_plural(column))
    ]


def _properties(row: dict[str, Any], columns: Columns) -> dict[str, Any]:
    properties: dict[str, Any] = {}
    for column in columns.of.get("properties", ()):
        value = cells.structure(row[column])
        if header_key(column) == "properties" and isinstance(value, dict):
            properties |= value
        elif value not in (None, ""):
            properties[column] = value
    return properties

"""Converts Home Assistant's states to observations, with the same ids from its API and its recorder."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from graphmem.exchange.ingest.source import Entry

STREAM = "homeassistant"
# The state of these is the time at which they last fired.
_VERBS = {
    "button": "pressed",
    "input_button": "pressed",
    "event": "fired",
    "scene": "activated",
    "tag": "scanned",
}
# A clock or the next sunrise never repeats a change, so each would be a new kind of event.
_CLOCK = re.compile(r"\d{4}-\d\d-\d\d(?:(?:T|,? )\d\d:\d\d[\d:.+Z-]*)?|\d\d:\d\d(?::\d\d)?")

Rows = Iterable[Mapping[str, Any]]


class State(NamedTuple):
    """`since` is when the entity came to this state."""

    entity_id: str
    state: str | None
    since: datetime
    attributes: Mapping[str, Any]


def areas_of(areas: Rows, devices: Rows, entities: Rows) -> dict[str, str]:
    """The name of each entity's area, or else of its device's, from the three registries."""
    names = {area.get("area_id") or area["id"]: area["name"] for area in areas}
    of_device = {device["id"]: device.get("area_id") for device in devices}
    ids = {e["entity_id"]: e.get("area_id") or of_device.get(e.get("device_id")) for e in entities}
    return {entity: names[area] for entity, area in ids.items() if area in names}


def entries(states: Iterable[State], areas: Mapping[str, str]) -> Iterator[Entry]:
    """Each entity's states must be in order. One that changed only its attributes is left out."""
    latest: dict[str, tuple[datetime | None, Any]] = {}
    for line, state in enumerate(states, 1):
        entry = _entry(line, state, areas.get(state.entity_id))
        if entry and latest.get(state.entity_id) != (said := (entry.time, state.state)):
            latest[state.entity_id] = said
            yield entry


def _entry(line: int, state: State, area: str | None) -> Entry | None:
    entity_id, attributes = state.entity_id, state.attributes
    if not (state.state and state.state.strip()) or attributes.get("mode") == "password":
        return None
    names = {
        "label": _text(attributes.get("friendly_name")),
        "category": _text(attributes.get("device_class")),
        "location": _text(area),
    }
    sensor, time = {"guid": entity_id}, state.since
    if verb := _VERBS.get(entity_id.partition(".")[0]):
        # A restart restores the state, which is then the same firing and no new one.
        if (fired := _moment(state.state)) is None:
            return None
        time, verb = fired, _text(attributes.get("event_type")) or verb
    elif _CLOCK.fullmatch(state.state) or names["category"] in ("timestamp", "date"):
        return None
    else:
        sensor["state"] = state.state
    time = time.astimezone(UTC)
    observation = {"time": time.isoformat(), "stream": STREAM, "entities": [sensor]}
    return Entry(line, time, observation, verb or False, {k: v for k, v in names.items() if v} or None)


def _text(value: object) -> str | None:
    return value.strip() or None if isinstance(value, str) else None


def _moment(text: str) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment if moment.tzinfo else None
    return None

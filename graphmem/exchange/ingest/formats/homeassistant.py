"""Converts Home Assistant's states to observations, with the same ids from its API and its recorder."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from graphmem.core.errors import InvalidInput
from graphmem.core.times import HOUR, to_datetime
from graphmem.core.units import MAX_UNIT, conversion
from graphmem.core.values import HOURLY
from graphmem.episodic.episodes.schema import reading_of
from graphmem.exchange.ingest.formats.home_contexts import Context, Contexts
from graphmem.exchange.ingest.schema import Stored
from graphmem.exchange.ingest.source import Entry

STREAM = "homeassistant"
SUMMARY_STREAM = STREAM + HOURLY
# An entity that is back within this time was reloaded or renamed, and not removed.
RETURN = timedelta(seconds=5)
# A source that resumes no later than this after the last stored state may only have been restarted.
LEAST_LOSS = HOUR
MAX_NAME = 255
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
_ENTITY_ID = re.compile(r"[a-z_]{1,64}\.\w{1,180}")

Rows = Sequence[Mapping[str, Any]]


class State(NamedTuple):
    """`since` is when the entity came to this state. A `state` of None says that it was removed."""

    entity_id: str
    state: str | None
    since: datetime
    attributes: Mapping[str, Any]
    context: Context | None = None


def areas_of(areas: Rows, devices: Rows, entities: Rows) -> dict[str, str]:
    """The name of each entity's area, or else of its device's, or else of that device's parent's."""
    names = {area.get("area_id") or area["id"]: area["name"] for area in areas}
    own = {device["id"]: device.get("area_id") for device in devices}
    of_device = {d["id"]: own[d["id"]] or own.get(d.get("parent_device_id")) for d in devices}
    ids = {e["entity_id"]: e.get("area_id") or of_device.get(e.get("device_id")) for e in entities}
    return {entity: names[area] for entity, area in ids.items() if area in names}


def is_stored(state: State) -> bool:
    """False for passwords, clocks, and zones, which are places: their state is only a count of persons."""
    return not (
        state.attributes.get("mode") == "password"
        or state.attributes.get("device_class") in ("timestamp", "date")
        or state.entity_id.startswith("zone.")
        or not _ENTITY_ID.fullmatch(state.entity_id)
    )


def meaning_in(attributes: Mapping[str, Any]) -> dict[str, str]:
    """Returns the `unit` and the `state_class` that a state's attributes give to its reading."""
    unit, state_class = name_in(attributes, "unit_of_measurement"), attributes.get("state_class")
    meaning = {"unit": unit} if unit and len(unit) <= MAX_UNIT else {}
    # A total that is reset now and then may be a meter or an amount, which its readings will tell.
    if state_class in ("measurement", "total_increasing") or (
        state_class == "total" and not attributes.get("last_reset")
    ):
        meaning["state_class"] = state_class
    return meaning


def name_in(row: Mapping[str, Any], key: str) -> str | None:
    value = row.get(key)
    return value.strip()[:MAX_NAME] or None if isinstance(value, str) else None


class Converter:
    """Makes entries of states. `places` and `stored` are by entity id, and the caller keeps them current."""

    def __init__(self, places: Mapping[str, str] | None = None, stored: Mapping[str, Stored] | None = None):
        self.places, self.stored = dict(places or {}), dict(stored or {})
        self.contexts = Contexts()
        # By an entity's guid: the unit of its first reading, and the guid under which it last had a state.
        self._units: dict[str, str] = {}
        self._living: dict[str, str | None] = {}

    def guid(self, entity_id: str) -> str:
        return self.stored[entity_id].guid if entity_id in self.stored else entity_id

    def entries(self, states: Iterable[State]) -> Iterator[Entry]:
        """The states must be in order of time. One that changed only its attributes is left out."""
        latest: dict[str, tuple[datetime | None, Any]] = {}
        for line, state in enumerate(self._without_returns(states), 1):
            own = self.guid(state.entity_id)
            entry = None if state.state is None else self._entry(line, state)
            cause = self.contexts.cause(state.context)
            self.contexts.note(state.entity_id, own, state.attributes, state.context)
            if entry and cause not in (None, own) and not isinstance(reading_of(state.state or ""), float):
                entry = entry._replace(cause=cause)
            guid = entry and entry.observation["entities"][0]["guid"]
            if (state.state is None or entry) and (earlier := self._last_guid(state)) not in (None, guid):
                yield removal(line, earlier or own, state.since, STREAM)
            if state.state is None or entry:
                self._living[own] = guid
            if entry and latest.get(own) != (said := (entry.time, state.state)):
                latest[own] = said
                yield entry

    def lost(self, states: Iterable[State], resumes: int) -> Iterator[Entry]:
        """Yields a gap for each entity, if the source resumes so late that the recorder has purged some.

        `states` are the latest. One that began before the gap is known to have held, and so are statistics.
        """
        last = max((stored.last or 0 for stored in self.stored.values()), default=0)
        if last and resumes - last > LEAST_LOSS:
            begins = to_datetime(last + 1)
            changed = (s for s in states if s.since > begins and "state_class" not in s.attributes)
            held = (state for state in changed if self._last_guid(state))
            yield from self.entries(State(s.entity_id, "unknown", begins, s.attributes) for s in held)

    def named(self, state: State, *, is_reading: bool) -> tuple[str, dict[str, str]]:
        """Returns the guid for a state, and the names and the unit that are no part of its row's id.

        Readings in a unit that the sensor's first can't be converted to make a sensor of their own.
        """
        guid, meaning = self.guid(state.entity_id), meaning_in(state.attributes)
        label = name_in(state.attributes, "friendly_name")
        if unit := meaning.get("unit"):
            stored = self.stored.get(state.entity_id)
            first = (stored and stored.unit) or self._units.setdefault(guid, unit)
            if not _converts(unit, first):
                guid, label = f"{guid} {unit.encode().hex()}", f"{label or state.entity_id} in {unit}"
        names = {
            "label": label,
            "category": name_in(state.attributes, "device_class"),
            "location": name_in(self.places, state.entity_id),
        }
        return guid, {key: name for key, name in names.items() if name} | (meaning if is_reading else {})

    def _last_guid(self, state: State) -> str | None:
        """Returns the guid under which the entity has a state that a removal would end."""
        stored, own = self.stored.get(state.entity_id), self.guid(state.entity_id)
        is_held = stored and stored.last is not None and not stored.is_removed
        return self._living.get(own, own if is_held else None)

    def _without_returns(self, states: Iterable[State]) -> Iterator[State]:
        leaving: dict[str, State] = {}
        for state in states:
            for guid in [guid for guid, gone in leaving.items() if state.since - gone.since > RETURN]:
                yield leaving.pop(guid)
            if state.state is None:
                leaving.setdefault(self.guid(state.entity_id), state)
            else:
                leaving.pop(self.guid(state.entity_id), None)
                yield state
        yield from leaving.values()

    def _entry(self, line: int, state: State) -> Entry | None:
        assert state.state is not None
        if not is_stored(state):
            return None
        value, time = reading_of(state.state), state.since
        guid, naming = self.named(state, is_reading=isinstance(value, float))
        sensor: dict[str, Any] = {"guid": guid}
        if verb := _VERBS.get(state.entity_id.partition(".")[0]):
            # A restart restores the state, which is then the same firing and no new one.
            if (fired := _moment(state.state)) is None:
                return None
            time, verb = fired, name_in(state.attributes, "event_type") or verb
        elif _CLOCK.fullmatch(state.state) or not (state.state.strip() or self._last_guid(state)):
            return None
        else:
            sensor["state"] = value if state.state.strip() else "unknown"
        return entry_of(line, time, STREAM, sensor)._replace(firing=verb or False, naming=naming or None)


def entry_of(line: int, time: datetime, stream: str, sensor: dict[str, Any]) -> Entry:
    time = time.astimezone(UTC)
    return Entry(line, time, {"time": time.isoformat(), "stream": stream, "entities": [sensor]})


def removal(line: int, guid: str, time: datetime, stream: str) -> Entry:
    """Ends both the entity's state and its stay in its area."""
    return entry_of(line, time, stream, {"guid": guid, "state": "unavailable", "present": False})


def _converts(unit: str, wanted: str) -> bool:
    with suppress(InvalidInput):
        return bool(conversion(unit, wanted))
    return False


def _moment(text: str) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment if moment.tzinfo else None
    return None

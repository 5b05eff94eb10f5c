"""Reads a copy of the SQLite database of Home Assistant's recorder, and never writes to it."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from graphmem.core.errors import Error, InvalidInput
from graphmem.core.handle import Send
from graphmem.core.times import HOUR, to_datetime, to_micros
from graphmem.exchange.ingest.formats.home_contexts import Context
from graphmem.exchange.ingest.formats.home_registries import Registries
from graphmem.exchange.ingest.formats.home_statistics import Hour, summaries
from graphmem.exchange.ingest.formats.homeassistant import (
    SUMMARY_STREAM,
    Converter,
    State,
    is_stored,
    name_in,
    removal,
)
from graphmem.exchange.ingest.schema import MAX_SAMPLES, RECOGNISE_HOME, Home, Sample
from graphmem.exchange.ingest.source import Entry

_SQLITE = b"SQLite format 3\0"
_SINCE = "coalesce(last_changed_ts, last_updated_ts)"
_COLUMNS = f"meta.entity_id, states.state, {_SINCE}, shared_attrs"
# The recorder doesn't keep a text entity's mode, so any of them may be a password.
_FROM = """
    FROM states JOIN states_meta AS meta USING (metadata_id) LEFT JOIN state_attributes USING (attributes_id)
    WHERE last_updated_ts IS NOT NULL AND meta.entity_id NOT GLOB 'text.*'
        AND meta.entity_id NOT GLOB 'input_text.*'
"""
_CONTEXT = f", hex(context_id_bin), lower(hex(context_user_id_bin)), {_SINCE} = last_updated_ts"
_STATES = f"SELECT {_COLUMNS}{{context}} {_FROM} ORDER BY last_updated_ts, state_id"
_LATEST = f"SELECT {_COLUMNS}, max(last_updated_ts) {_FROM} AND states.state NOT NULL GROUP BY metadata_id"
_FIRSTS = f"SELECT meta.entity_id, min({_SINCE}) {_FROM} GROUP BY metadata_id"
_EARLIEST = f"""
    SELECT {_COLUMNS} {_FROM} AND meta.entity_id = ? AND states.state NOT IN ('unknown', 'unavailable')
    ORDER BY last_updated_ts LIMIT ?
"""
# An id with a colon is of statistics that no entity has, such as a utility's.
_STATISTICS = (
    "SELECT id, statistic_id, unit_of_measurement FROM statistics_meta WHERE statistic_id NOT GLOB '*:*'"
)
_HOURS = """
    SELECT start_ts, mean, min, max, state, sum FROM statistics
    WHERE metadata_id = ? AND start_ts NOT NULL ORDER BY start_ts
"""
_NO_STORAGE = "no .storage folder lies beside it"
_HOW = "Copy it while its program is stopped, or with sqlite3's .backup"


def is_recorder(path: Path) -> bool:
    """Whether it is a SQLite database with the recorder's table of states."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            if file.read(len(_SQLITE)) != _SQLITE:
                return False
        with closing(_opened(path)) as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    except OSError:
        return False
    except sqlite3.Error as error:
        raise InvalidInput(f"{path} is a SQLite database that can't be opened ({error}). {_HOW}") from None
    return {"states", "recorder_runs"} <= tables


class Recorder:
    """One copy of the database. `home` describes its entities, once `entries` has begun."""

    def __init__(self, path: Path) -> None:
        self._path, self.home, self.warnings = path, Home(members=[]), list[str]()

    def entries(self, send: Send | None) -> Iterator[Entry]:
        """Yields the statistics and the states. `send` asks the space what it holds of these entities."""
        try:
            with closing(_opened(self._path)) as database:
                yield from self._entries(database, send)
        except Error:
            raise
        except (sqlite3.Error, ValueError, TypeError, OverflowError) as error:
            raise InvalidInput(
                f"{self._path} can't be read as the recorder of Home Assistant 2023.4 or later ({error}). "
                + _HOW
            ) from None

    def _entries(self, database: sqlite3.Connection, send: Send | None) -> Iterator[Entry]:
        latest = {row[0]: _state(*row[:4]) for row in database.execute(_LATEST)}
        firsts = {entity_id: _micros(time) for entity_id, time in database.execute(_FIRSTS)}
        sensors = {number: _summarised(latest, *row) for number, *row in _statistics(database)}
        samples = {entity_id: _samples(database, entity_id) for entity_id in latest}
        states = ({sensor.entity_id: sensor for sensor in sensors.values()} | latest).values()
        places, own = self._describe(list(states), samples)
        converter = Converter(places, send(RECOGNISE_HOME, self.home).members if send else {})
        yield from converter.lost(latest.values(), min(firsts.values(), default=0))
        for number, sensor in sensors.items():
            hours = [Hour(_micros(start), *figures) for start, *figures in database.execute(_HOURS, [number])]
            yield from _uncovered(converter, sensor, hours, firsts.get(sensor.entity_id))
        # A copy that was trimmed for sharing may lack the contexts.
        columns = {row[1] for row in database.execute("PRAGMA table_info(states)")}
        rows = database.execute(_STATES.format(context=_CONTEXT * ("context_id_bin" in columns)))
        yield from converter.entries(_state(*row) for row in rows if row[0] not in own)

    def _describe(
        self, states: list[State], samples: dict[str, list[Sample]]
    ) -> tuple[dict[str, str], set[str]]:
        """Sets `home`, and returns the entities' places and graphmem's own entities.

        The database has no areas or devices. The registries do, if they were copied with it.
        """
        folder = self._path.parent / ".storage"

        def rows(name: str, *keys: str) -> list[Any]:
            file = folder / f"core.{name}_registry"
            # A home that has never had a floor, an area or a device has no file of them.
            data = json.loads(file.read_bytes())["data"] if file.exists() or name == "entity" else {}
            return [row for key in keys for row in data.get(key, ())]

        try:
            devices = rows("device", "devices", "child_devices")
            found = Registries(
                rows("floor", "floors"), rows("area", "areas"), devices, rows("entity", "entities")
            )
            self.home = found.home(states, samples)
            return found.places(), found.own()
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            cause = "the registries in .storage can't be read" if folder.exists() else _NO_STORAGE
            self.warnings.append(f"{cause}, so its entities get no places and no devices")
            self.home = Registries().home(states, samples)
            return {}, set()


def _uncovered(converter: Converter, sensor: State, hours: list[Hour], first: int | None) -> Iterator[Entry]:
    """Yields the summaries of the hours of which neither the file nor the space has states."""
    stored = converter.stored.get(sensor.entity_id)
    hours = [hour for hour in hours if first is None or hour.start + HOUR <= first]
    if stored and stored.first is not None and stored.last is not None:
        yield from summaries(
            converter, sensor, [hour for hour in hours if hour.start + HOUR <= stored.first], True
        )
        yield from summaries(converter, sensor, [hour for hour in hours if hour.start > stored.last], False)
        return
    found = list(summaries(converter, sensor, hours, True))
    yield from found
    if found and first is None:
        guid = found[-1].observation["entities"][0]["guid"]
        yield removal(0, guid, to_datetime(hours[-1].start + HOUR), SUMMARY_STREAM)


def _statistics(database: sqlite3.Connection) -> list[tuple[Any, ...]]:
    """Returns the number, the entity id and the unit of each entity that has long-term statistics."""
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'statistics_meta'").fetchone():
        return []
    return database.execute(_STATISTICS).fetchall()


def _summarised(latest: dict[str, State], entity_id: str, unit: str | None) -> State:
    """Returns an entity's latest state, but with the unit of its statistics."""
    state = latest.get(entity_id) or State(entity_id, None, to_datetime(0), {})
    return state._replace(attributes={**state.attributes, "unit_of_measurement": unit})


def _samples(database: sqlite3.Connection, entity_id: str) -> list[Sample]:
    states = (_state(*row) for row in database.execute(_EARLIEST, [entity_id, MAX_SAMPLES]))
    return [
        Sample(time=to_micros(s.since, UTC), state=text, label=name_in(s.attributes, "friendly_name"))
        for s in states
        if is_stored(s) and (text := name_in(s._asdict(), "state"))
    ]


def _state(entity_id: str, state: str | None, since: float, attributes: str | None, *context: Any) -> State:
    time = datetime.fromtimestamp(since, UTC)
    return State(entity_id, state, time, _attributes(attributes), Context(*context) if context else None)


def _micros(seconds: float) -> int:
    return to_micros(datetime.fromtimestamp(seconds, UTC), UTC)


def _opened(path: Path) -> sqlite3.Connection:
    # Even a reader makes files beside a database in WAL mode, unless it is told that nothing can change.
    mode = "mode=ro" if path.with_name(path.name + "-wal").exists() else "immutable=1"
    return sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)


@lru_cache(4_096)
def _attributes(text: str | None) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(attributes := json.loads(text or "{}"), dict):
            return attributes
    return {}

"""Reads a copy of the SQLite database of Home Assistant's recorder, and never writes to it."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from graphmem.core.errors import InvalidInput
from graphmem.exchange.ingest.formats.homeassistant import State, areas_of, entries
from graphmem.exchange.ingest.source import Entry

_SQLITE = b"SQLite format 3\0"
# The recorder doesn't keep a text entity's mode, so any of them may be a password.
_STATES = """
    SELECT meta.entity_id, states.state, coalesce(last_changed_ts, last_updated_ts), shared_attrs
    FROM states JOIN states_meta AS meta USING (metadata_id) LEFT JOIN state_attributes USING (attributes_id)
    WHERE last_updated_ts IS NOT NULL AND meta.entity_id NOT GLOB 'text.*'
        AND meta.entity_id NOT GLOB 'input_text.*'
    ORDER BY last_updated_ts, state_id
"""
_HOW = "Copy it while its program is stopped, or with sqlite3's .backup"
_REGISTRIES = {"area": "areas", "device": "devices", "entity": "entities"}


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


def registered_areas(path: Path) -> dict[str, str] | None:
    """The database has no areas. The registries do, if they were copied with it."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        files = {key: path.parent / ".storage" / f"core.{name}_registry" for name, key in _REGISTRIES.items()}
        return areas_of(*(json.loads(file.read_bytes())["data"][key] for key, file in files.items()))
    return None


def recorded_entries(path: Path, areas: dict[str, str]) -> Iterator[Entry]:
    try:
        with closing(_opened(path)) as database:
            rows = database.execute(_STATES)
            states = (State(e, s, datetime.fromtimestamp(t, UTC), _attributes(a)) for e, s, t, a in rows)
            yield from entries(states, areas)
    except (sqlite3.Error, ValueError, TypeError, OverflowError) as error:
        raise InvalidInput(
            f"{path} can't be read as the recorder of Home Assistant 2023.4 or later ({error}). {_HOW}"
        ) from None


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

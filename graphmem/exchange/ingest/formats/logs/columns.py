"""Column mapping: which column of a file fills which field of an observation."""

import difflib
import re
import shlex
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from graphmem.core.errors import InvalidInput
from graphmem.episodic.episodes.schema import Observation
from graphmem.exchange.ingest.source import Undecided

# Usual names of each field. A name after a bar counts only if none before it is there.
_USUAL_NAMES = {
    "id": "id observation_id message_id note_id",
    "time": "time timestamp datetime date_time ts start start_time started started_at begin begin_time "
    "time_utc timestamp_utc timestamp_ms time_ms ts_ms epoch epoch_ms unix_time event_time last_changed when "
    "| time_fired occurred_at recorded_at observed_at sent_at created_at | last_updated updated_at t",
    "date": "date start_date | day",
    "end_time": "end_time end ended ended_at stop stop_time finish finish_time end_timestamp until",
    "end_date": "end_date",
    "stream": "stream | conversation conversation_id session session_id",
    "location": "location place room area zone where location_label location_name room_name area_name",
    "entities": "entities entity sensor sensors object objects item items thing things device "
    "sensor_name entity_name device_name object_name friendly_name",
    "guid": "guid entity_id sensor_id object_id | device_id",
    "state": "state value val reading | status",
    "unit": "unit_of_measurement unit_of_measure uom | unit units",
    "state_class": "state_class",
    "category": "category device_class sensor_type entity_type",
    "confidence": "confidence",
    "events": "events event event_name | action actions activity | event_type",
    "actor": "actor speaker author sender | user person who | role",
    "text": "text message content utterance | note notes comment description body",
    "properties": "properties",
    "vector": "vector",
    "embedder": "embedder",
    "auto_freeze": "auto_freeze",
    "caused_by": "caused_by",
}
IGNORE = "ignore"
# Columns that are each a sensor, with its states as their cells.
READINGS = "readings"
# Numbers, in one cell or in several columns. A table's "pose" may be "sitting", so only --map gives these.
GEOMETRY = ("pose", "position", "view")
FIELDS = (*_USUAL_NAMES, *GEOMETRY, READINGS, IGNORE)
SUBJECTS = frozenset(["location", "entities", "guid", "events", "text", "pose", "position", READINGS])
# An observation needs one of these.
CONTENT = SUBJECTS | {"actor", "vector"}
LONGEST_NAME = 200
OBSERVATION_FIELDS = frozenset(Observation.model_fields)
_TAKE_SEVERAL = frozenset(["entities", "events", "properties", *GEOMETRY, READINGS, IGNORE])
_DATE_OF = {"time": "date", "end_time": "end_date"}
_ANNOTATION = re.compile(r"\s*(\(.*\)|\[.*\]|#\d+)$")


@lru_cache(maxsize=1_024)
def header_key(name: str) -> str:
    """A name without case, spaces or punctuation, so that `Start time` is `start_time`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name[:LONGEST_NAME]).casefold())


_USUAL = {
    header_key(name): (field, rank)
    for field, names in _USUAL_NAMES.items()
    for rank, tier in enumerate(names.split("|"))
    for name in tier.split()
}


@lru_cache(maxsize=1_024)
def _usual(name: str) -> tuple[str, int]:
    return _USUAL.get(header_key(_ANNOTATION.sub("", name) if len(name) <= LONGEST_NAME else name), ("", 0))


def usual_field(name: str) -> str:
    """The field that a column of this name usually fills, or an empty string."""
    return _usual(name)[0]


@dataclass(frozen=True)
class Columns:
    """The columns of each field, and those that fill none."""

    of: dict[str, list[str]]
    unused: list[str]

    @cached_property
    def native(self) -> bool:
        """Whether the names are an observation's own, as a program writes them for graphmem."""
        used = ((field, names) for field, names in self.of.items() if field != IGNORE)
        return all(field in OBSERVATION_FIELDS and names == [field] for field, names in used)

    @cached_property
    def lists_firings(self) -> bool:
        """Whether a row has one sensor, a start and an end, and no word on what happened."""
        sensor = [*self.of.get("entities", ()), *self.of.get("guid", ())]
        one_sensor = bool(sensor) and not any(map(is_plural, sensor))
        return one_sensor and "end_time" in self.of and not {"events", "text", READINGS} & self.of.keys()


def is_plural(column: str) -> bool:
    return header_key(column).endswith("s")


def parse_mapping(pairs: Iterable[str]) -> dict[str, list[str]]:
    """The columns that `--map field=column` gives each field."""
    mapping: dict[str, list[str]] = {}
    for pair in pairs:
        name, _, column = pair.partition("=")
        field = header_key(name) if header_key(name) in (IGNORE, READINGS, *GEOMETRY) else usual_field(name)
        if not field or not column.strip():
            raise InvalidInput(f"--map {pair}: write field=column, where field is one of {', '.join(FIELDS)}")
        if field in mapping and (date := _DATE_OF.get(field)) and date not in mapping:
            mapping[date] = mapping.pop(field)  # A date, and then its time of day.
        if field in mapping and field not in _TAKE_SEVERAL:
            raise InvalidInput(f"--map gives {field} two columns, but it takes one")
        mapping.setdefault(field, []).extend(
            map(str.strip, column.split(",") if field in GEOMETRY else [column])
        )
    return mapping


def count_known(names: Sequence[str], mapping: Mapping[str, list[str]]) -> int:
    """How many of `names` could be a column's, which tells a header from a title."""
    mapped = {
        header_key(column) for columns in mapping.values() for column in columns if not column.isdigit()
    }
    return len(
        {header_key(name) for name in names if name and (_usual(name)[0] or header_key(name) in mapped)}
    )


def find_column(wanted: str, names: Sequence[str]) -> str | None:
    if wanted in names:
        return wanted
    if alike := [name for name in names if header_key(name) == header_key(wanted)]:
        return alike[0]
    return names[int(wanted) - 1] if wanted.isdecimal() and 0 < int(wanted) <= len(names) else None


def choose_columns(names: Sequence[str], mapping: Mapping[str, list[str]], *, coded: bool = False) -> Columns:
    """Give each field its columns: those that `mapping` names, else the one with a usual name.

    `coded` says that a legend or a lookup file names the sensors.
    """
    chosen = {
        field: found
        for field, wanted in mapping.items()
        if (found := [name for each in wanted if (name := find_column(each, names))])
    }
    taken = {name for columns in chosen.values() for name in columns}
    free = [name for name in names if name not in taken]
    usual = [name for name in free if usual_field(name)]
    for field in _USUAL_NAMES:
        if field not in chosen and (column := _only_candidate(field, usual)):
            chosen[field] = [column]
    # "Name" could be anything's, but beside a state or an entity's id it is the entity's.
    named = [name for name in free if header_key(name) in ("name", "label")]
    if named and "entities" not in chosen and {"state", "guid"} & chosen.keys():
        chosen["entities"] = named[:1]
    _settle_by_company(chosen, mapping, coded)
    used = {name for columns in chosen.values() for name in columns}
    return Columns(chosen, [name for name in names if name not in used])


def _only_candidate(field: str, names: list[str]) -> str | None:
    ranks = {name: _usual(name)[1] for name in names if _usual(name)[0] == field}
    first = min(ranks.values(), default=0)
    best = [name for name, rank in ranks.items() if rank == first]
    if len(best) > 1:
        choices = " or ".join(map_option(field, name) for name in best)
        other = ", and say what the other is, such as --map entities=COLUMN" if field == "location" else ""
        columns = " and ".join(repr(name) for name in best)
        raise Undecided(f"the columns {columns} could each be the {field}. Choose with {choices}{other}")
    return best[0] if best else None


def _settle_by_company(chosen: dict[str, list[str]], mapping: Mapping[str, list[str]], coded: bool) -> None:
    """Some names mean one thing alone and another beside others."""
    for time, date in _DATE_OF.items():
        if date in chosen and time not in chosen:
            chosen[time] = chosen.pop(date)
    # A state has to be something's, and where nothing else is named, "ID" names the sensor.
    if (
        (coded or "state" in chosen)
        and "id" in chosen
        and "id" not in mapping
        and not (SUBJECTS - {"location"}) & chosen.keys()
    ):
        chosen["entities"] = chosen.pop("id")
    if not {"entities", "guid", "position"} & chosen.keys():
        for field in {"state", "category", "confidence"} - mapping.keys():
            chosen.pop(field, None)
    for field in {"unit", "state_class"} - mapping.keys() if "state" not in chosen else ():
        chosen.pop(field, None)


def map_option(field: str, column: str) -> str:
    """The option as it can be pasted into a shell."""
    return f"--map {field}={shlex.quote(column)}"


def unknown_field(name: str, value: object) -> str:
    close = difflib.get_close_matches(name[:LONGEST_NAME], sorted(OBSERVATION_FIELDS), n=1)
    hint = f"Is it {close[0]!r}? " if close else ""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        hint += f"If it holds the records, add --records {shlex.quote(name)}. "
    elif type(value) in (int, float):
        hint += f"If it is a sensor, add {map_option(READINGS, name)}. "
    return (
        f"unknown field {name!r}. {hint}Keep it with {map_option('properties', name)}, "
        f"or leave it out with {map_option(IGNORE, name)}"
    )

"""Fetches the past from Home Assistant's WebSocket API: states, long-term statistics and registries."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from graphmem.core.times import HOUR, to_datetime
from graphmem.exchange.ingest.formats.home_contexts import Context
from graphmem.exchange.ingest.formats.home_registries import Registries
from graphmem.exchange.ingest.formats.home_statistics import Hour
from graphmem.exchange.ingest.formats.homeassistant import State
from graphmem.integrations.homeassistant.websocket import Socket

REGISTRIES = ("floor", "area", "device", "entity")
# The attributes that are taken as they were at the time. All others are today's.
_OF_THE_TIME = ("event_type", "unit_of_measurement")
_FIGURES = ("mean", "min", "max", "state", "sum")
_SECOND = timedelta(seconds=1)


def state_of(state: Mapping[str, Any]) -> State:
    since = datetime.fromisoformat(state["last_changed"])
    given, is_change = state.get("context") or {}, state.get("last_updated") == state["last_changed"]
    context = Context(given.get("id"), given.get("user_id"), is_change)
    return State(state["entity_id"], state["state"], since, state["attributes"], context)


def registries(socket: Socket) -> Registries:
    """Floors came with Home Assistant 2024.4."""
    floors, *others = (f"config/{name}_registry/list" for name in REGISTRIES)
    return Registries(socket.call_if_known(floors) or (), *map(socket.call, others))


def states_between(socket: Socket, current: Iterable[State], start: datetime, end: datetime) -> list[State]:
    """Both ends are included. Attributes are fetched only for the entities whose meaning depends on them."""
    now, states = {state.entity_id: state.attributes for state in current}, []
    for with_attributes in (False, True):
        if ids := [e for e, own in now.items() if any(key in own for key in _OF_THE_TIME) == with_attributes]:
            found = socket.call(
                "history/history_during_period",
                start_time=(start - _SECOND).isoformat(),
                end_time=(end + _SECOND).isoformat(),
                entity_ids=ids,
                include_start_time_state=False,
                significant_changes_only=False,
                no_attributes=not with_attributes,
            )
            states += [
                State(entity, row["s"], since, _as_then(now[entity], row.get("a") or {}))
                for entity, rows in found.items()
                for row in rows
                if start <= (since := datetime.fromtimestamp(row.get("lc") or row["lu"], UTC)) <= end
            ]
    return states


def hours_between(socket: Socket, entity_id: str, start: int, end: int) -> list[Hour]:
    """Returns a sensor's statistics, in its present unit, for the whole hours between two times."""
    if end - start < HOUR:
        return []
    found = socket.call_if_known(
        "recorder/statistics_during_period",
        start_time=to_datetime(start).isoformat(),
        end_time=to_datetime(end).isoformat(),
        statistic_ids=[entity_id],
        period="hour",
        types=list(_FIGURES),
    )
    rows = (found or {}).get(entity_id, ())
    hours = (Hour(round(row["start"]) * 1_000, *map(row.get, _FIGURES)) for row in rows)
    return [hour for hour in hours if start <= hour.start <= end - HOUR]


def _as_then(today: Mapping[str, Any], then: Mapping[str, Any]) -> Mapping[str, Any]:
    return {**today, **{key: then[key] for key in _OF_THE_TIME if key in then}}

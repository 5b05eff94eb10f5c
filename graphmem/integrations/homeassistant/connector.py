"""Follows Home Assistant: its history first, and then its changes as they happen.

States are written in order of time, and each leaves a receipt. So the space itself says where to go on,
and what is fetched twice counts once.
"""

import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from typing import Any, NoReturn

from graphmem.core.errors import Conflict, Forbidden, OutcomeUnknown, StoreUnavailable
from graphmem.core.handle import connection_of
from graphmem.episodic.episodes.schema import LIST_EPISODES
from graphmem.episodic.watching.api import Watcher
from graphmem.episodic.watching.polling import Pace
from graphmem.episodic.watching.schema import Notification
from graphmem.exchange.ingest.batch import spool_entries
from graphmem.exchange.ingest.formats.homeassistant import STREAM, State, areas_of, entries
from graphmem.exchange.ingest.progress import unwatched
from graphmem.exchange.ingest.spool import Spool
from graphmem.exchange.ingest.writing import write
from graphmem.integrations.homeassistant.websocket import Refused, Socket, logged_in
from graphmem.memory import Memory
from graphmem.semantic.graph.schema import INFO

EVENT = "graphmem_unusual"
# What a first run loads, how much of it in one request, and how far a later run steps back.
HISTORY, CHUNK, OVERLAP = timedelta(days=56), timedelta(hours=12), timedelta(minutes=10)
# The recorder commits every 5 s by default, and every 30 s in some homes.
RECORDER_SECONDS = 35
WAIT_SECONDS = 0.5
RETRY_SECONDS = (1, 2, 4, 8, 15, 30)
_REGISTRIES = ("area", "device", "entity")
_SECOND = timedelta(seconds=1)


@dataclass(frozen=True)
class Options:
    url: str
    token: str
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    since: datetime | None = None
    # Oddities that reach this score are fired as events.
    notify_from: float | None = None

    def wants(self, entity_id: str) -> bool:
        def matches(patterns: Sequence[str]) -> bool:
            return any(fnmatchcase(entity_id, p) or entity_id.startswith(p + ".") for p in patterns)

        return (not self.include or matches(self.include)) and not matches(self.exclude)


class Connector:
    """`say` is told of progress and of trouble."""

    def __init__(self, mem: Memory, options: Options, say: Callable[[str], None]) -> None:
        self._mem, self._options, self._say = mem, options, say
        self._connection, self._since = connection_of(mem), options.since
        self._areas: dict[str, str] = {}
        self._watcher: Watcher | None = None
        self._unsent: deque[Notification] = deque()
        self._has_logged_in, self._failures = False, 0

    def run(self) -> NoReturn:
        """A first connection that fails is an error. A later one is tried again without end."""
        while True:
            try:
                with logged_in(self._options.url, self._options.token) as socket:
                    self._has_logged_in = True
                    self.catch_up(socket)
                    self._follow(socket)
            except (StoreUnavailable, OutcomeUnknown) as error:
                if not self._has_logged_in:
                    raise
                pause = RETRY_SECONDS[min(self._failures, len(RETRY_SECONDS) - 1)]
                self._failures += 1
                self._say(f"{error}; trying again in {pause} s")
                time.sleep(pause)

    def catch_up(self, socket: Socket) -> None:
        """Subscribes, and then stores all that came before the subscription."""
        config = socket.call("get_config")
        if config.get("state", "RUNNING") != "RUNNING":
            raise StoreUnavailable("Home Assistant is still starting")
        if self._connection.scope.timezone is None and self._connection.call(INFO).timezone is None:
            self._connection = self._connection.with_scope(timezone=config["time_zone"])
        if self._watcher is None and self._options.notify_from is not None:
            if not socket.call("auth/current_user")["is_admin"]:
                raise Forbidden("--notify fires events, which needs an administrator's token in HASS_TOKEN")
            # Before the gap is filled, so that what was odd in it is told.
            self._watch()
        for kind in ("state_changed", *(f"{name}_registry_updated" for name in _REGISTRIES)):
            socket.call("subscribe_events", event_type=kind)
        self._read_areas(socket)
        current = [_state(s) for s in socket.call("get_states") if self._options.wants(s["entity_id"])]
        if not current:
            self._say("no entity of Home Assistant matches --include and --exclude yet")
        stored = self._load(socket, current) if current else 0
        self._since, self._failures = None, 0
        self._say(f"stored {stored:,} new states; following {len(current):,} entities")

    def _load(self, socket: Socket, current: list[State]) -> int:
        newest = max(current, key=lambda state: state.since)
        start, stored = self._resume_from() or newest.since - HISTORY, 0
        has_history = self._await_recorder(socket, newest)
        waiting = deque(sorted(current, key=lambda state: state.since))
        while waiting:
            end = min(start + CHUNK, newest.since)
            states = _history(socket, current, start, end) if has_history and start <= end else []
            # These stand in for an entity that the recorder leaves out, or has purged.
            while waiting and waiting[0].since <= end:
                states.append(waiting.popleft())
            stored += self._store(sorted(states, key=lambda state: state.since))
            start = end
        return stored

    def _resume_from(self) -> datetime | None:
        if self._since is not None:
            return self._since
        latest = self._connection.call(LIST_EPISODES, stream=STREAM, order="newest", limit=1)
        ends = [each.end_time for each in (self._mem.frame(STREAM), *latest) if each]
        return max(ends) - OVERLAP if ends else None

    def _await_recorder(self, socket: Socket, newest: State) -> bool:
        """Waits until the history holds the last change before the subscription. False if there is none."""
        age = max((datetime.now(UTC) - newest.since).total_seconds(), 0)
        deadline = time.monotonic() + RECORDER_SECONDS - age
        try:
            while not _history(socket, [newest], newest.since, newest.since) and time.monotonic() < deadline:
                time.sleep(WAIT_SECONDS)
        except Refused as error:
            if error.details["cause"] != "unknown_command":
                raise
            self._say("Home Assistant's history integration is off, so gaps can't be filled")
            return False
        return True

    def _follow(self, socket: Socket) -> NoReturn:
        pace = Pace()
        while True:
            events = socket.events(WAIT_SECONDS)
            if any(event["event_type"] != "state_changed" for event in events):
                self._read_areas(socket)
            changed = (e["data"].get("new_state") for e in events if e["event_type"] == "state_changed")
            self._store([_state(s) for s in changed if s and self._options.wants(s["entity_id"])])
            if self._watcher is not None and pace.is_due:
                began = time.monotonic()
                try:
                    self._unsent.extend(self._watcher)
                except Conflict:
                    # The space was refreshed or restored, which ends every cursor.
                    self._watch()
                pace.judged(time.monotonic() - began)
            while self._unsent:
                socket.call("fire_event", event_type=EVENT, event_data=self._event_data(self._unsent[0]))
                self._say(self._unsent.popleft().text)

    def _watch(self) -> None:
        assert self._options.notify_from is not None
        self._watcher = self._mem.watch("unusual", timeout=0, threshold=self._options.notify_from)

    def _event_data(self, item: Notification) -> dict[str, Any]:
        assert item.oddity is not None
        return item.oddity.model_dump(mode="json") | {"space": self._mem.name}

    def _read_areas(self, socket: Socket) -> None:
        try:
            self._areas = areas_of(*(socket.call(f"config/{name}_registry/list") for name in _REGISTRIES))
        except Refused as error:
            self._say(f"{error}, so entities get no places")

    def _store(self, states: list[State]) -> int:
        """Returns how many were new."""
        if not states:
            return 0
        with closing(Spool()) as spool:
            spool.begin(STREAM)
            spool.settled.add(STREAM)
            spool_entries(entries(states, self._areas), spool, {}, None)
            spool.finish()
            stored = write(self._connection.send, spool, unwatched, skip_bad=True).observed
            for problem in spool.rejected():
                self._say(f"left out a state: {problem.cause}")
        return stored


def _state(state: Mapping[str, Any]) -> State:
    since = datetime.fromisoformat(state["last_changed"])
    return State(state["entity_id"], state["state"], since, state["attributes"])


def _history(socket: Socket, current: Iterable[State], start: datetime, end: datetime) -> list[State]:
    """Both ends are included. Names are today's, and only an event entity's attributes are fetched."""
    now, states = {state.entity_id: state.attributes for state in current}, []
    for are_events in (False, True):
        if ids := [entity for entity in now if entity.startswith("event.") == are_events]:
            found = socket.call(
                "history/history_during_period",
                start_time=(start - _SECOND).isoformat(),
                end_time=(end + _SECOND).isoformat(),
                entity_ids=ids,
                include_start_time_state=False,
                significant_changes_only=False,
                no_attributes=not are_events,
            )
            states += [
                State(entity, row["s"], since, {**now[entity], **row.get("a", {})})
                for entity, rows in found.items()
                for row in rows
                if start <= (since := datetime.fromtimestamp(row.get("lc") or row["lu"], UTC)) <= end
            ]
    return states

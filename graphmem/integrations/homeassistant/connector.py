"""Follows Home Assistant: its history first, and then its changes as they happen.

States are written in order of time, and each leaves a receipt. So the space itself says where to go on,
and what is fetched twice counts once.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from itertools import chain
from typing import Any

from graphmem.core.errors import Conflict, Forbidden, OutcomeUnknown, StoreUnavailable
from graphmem.core.handle import connection_of
from graphmem.core.times import HOUR, to_datetime, to_micros
from graphmem.episodic.episodes.schema import LIST_EPISODES
from graphmem.episodic.history.kinds import table
from graphmem.episodic.watching.api import Watcher
from graphmem.episodic.watching.polling import Pace
from graphmem.episodic.watching.schema import Notification
from graphmem.exchange.ingest.batch import spool_entries
from graphmem.exchange.ingest.formats.home_contexts import RUNNERS
from graphmem.exchange.ingest.formats.home_registries import Registries
from graphmem.exchange.ingest.formats.home_statistics import summaries
from graphmem.exchange.ingest.formats.homeassistant import RETURN, STREAM, Converter, State, name_in, removal
from graphmem.exchange.ingest.schema import DESCRIBE_HOME, RECOGNISE_HOME, Stored
from graphmem.exchange.ingest.source import Entry
from graphmem.exchange.ingest.spool import Spool
from graphmem.exchange.ingest.writing import write
from graphmem.integrations.homeassistant import history
from graphmem.integrations.homeassistant.websocket import Refused, Socket, logged_in
from graphmem.memory import Memory
from graphmem.semantic.graph.schema import INFO

EVENT = "graphmem_unusual"
# What a first run loads, how much of it in one request, and how far a later run steps back.
HISTORY, CHUNK, OVERLAP = timedelta(days=56), timedelta(hours=6), timedelta(minutes=10)
# The recorder commits every 5 s by default, and every 30 s in some homes.
RECORDER_SECONDS = 35
WAIT_SECONDS = 0.5
RETRY_SECONDS = (1, 2, 4, 8, 15, 30)


class _Stopped(Exception):
    """Ends the work wherever it is, since the next run goes on from what is stored."""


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
        self._registries, self._converter = Registries(), Converter()
        # By entity id, the latest state of each entity that is followed, and of each that was just removed.
        self._current: dict[str, State] = {}
        self._leaving: dict[str, State] = {}
        self._own: set[str] = set()
        self._watcher: Watcher | None = None
        self._unsent: deque[Notification] = deque()
        self._has_logged_in, self._has_statistics, self._failures = False, False, 0
        self._stopping = threading.Event()

    def run(self) -> None:
        """Runs until `stop`. A first connection that fails is an error, and a later one is tried again."""
        while not self._stopping.is_set():
            try:
                with logged_in(self._options.url, self._options.token) as socket:
                    self._has_logged_in = True
                    self.catch_up(socket)
                    self._follow(socket)
            except _Stopped:
                return
            except (StoreUnavailable, OutcomeUnknown) as error:
                if not self._has_logged_in:
                    raise
                pause = RETRY_SECONDS[min(self._failures, len(RETRY_SECONDS) - 1)]
                self._failures += 1
                self._say(f"{error}; trying again in {pause} s")
                self._stopping.wait(pause)

    def stop(self) -> None:
        """Has `run` return, in another thread, after the write that is under way."""
        self._stopping.set()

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
        for kind in ("state_changed", *(f"{name}_registry_updated" for name in history.REGISTRIES)):
            socket.call("subscribe_events", event_type=kind)
        self._read_registries(socket)
        states = map(history.state_of, socket.call("get_states"))
        self._current = {state.entity_id: state for state in states if self._wants(state.entity_id)}
        self._converter, self._leaving = Converter(self._converter.places), {}
        for key, state in self._current.items():
            # Persons tell whose each user is, and their history has no attributes.
            self._converter.contexts.note(key, key, state.attributes, None)
        if not self._current:
            self._say("no entity of Home Assistant matches --include and --exclude yet")
        stored = self._load(socket) if self._current else 0
        self._since, self._failures = None, 0
        self._say(f"stored {stored:,} new states; following {len(self._current):,} entities")

    def _wants(self, entity_id: str) -> bool:
        return self._options.wants(entity_id) and entity_id not in self._own

    def _load(self, socket: Socket) -> int:
        absent, resumed = self._recognise(), self._resume_from()
        newest = max(self._current.values(), key=lambda state: state.since)
        start = resumed or newest.since - HISTORY
        # The history of an entity that has gone says when it went.
        gone = [State(key, None, start, {}) for key in absent.keys() - self._current.keys()]
        self._converter.stored |= {state.entity_id: absent[state.entity_id] for state in gone}
        has_history = self._await_recorder(socket, newest)
        waiting = deque(sorted(self._current.values(), key=lambda state: state.since))
        stored, is_bridged, followed = 0, resumed is None or not has_history, [*waiting, *gone]
        while waiting:
            end = min(start + CHUNK, newest.since)
            states = (
                history.states_between(socket, followed, start, end) if has_history and start <= end else []
            )
            start = end
            if not is_bridged:
                if not states and end < newest.since:
                    continue
                is_bridged, begins = True, min((state.since for state in states), default=end)
                stored += self._bridge(socket, resumed or begins, begins)
            # These stand in for an entity that the recorder leaves out, or has purged.
            while waiting and waiting[0].since <= end:
                states.append(waiting.popleft())
            stored += self._store(self._converter.entries(sorted(states, key=lambda state: state.since)))
        stored += self._end(socket, self._recognise(), resumed, has_history)
        if has_history and not self._has_statistics:
            stored += self._backfill(socket)
            self._has_statistics = True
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
            while not history.states_between(socket, [newest], newest.since, newest.since):
                if time.monotonic() >= deadline or self._stopping.wait(WAIT_SECONDS):
                    break
        except Refused as error:
            if error.details["cause"] != "unknown_command":
                raise
            self._say("Home Assistant's history integration is off, so gaps can't be filled")
            return False
        return True

    def _end(
        self, socket: Socket, absent: dict[str, Stored], resumed: datetime | None, has_history: bool
    ) -> int:
        """Ends the entities that have gone: when they went, or else when they were last known."""
        entries, now = [], datetime.now(UTC)
        for entity_id, stored in absent.items():
            last = to_datetime(stored.last or stored.summarised or 0)
            gone = State(entity_id, None, last, {})
            past = history.states_between(socket, [gone], last, now) if has_history else []
            went = [state.since for state in past[-1:] if not state.state]
            known = last if resumed is None or self._since else max(last, resumed + OVERLAP)
            entries.append(removal(0, stored.guid, went[0] if went else known + timedelta.resolution, STREAM))
        return self._store(entries)

    def _bridge(self, socket: Socket, start: datetime, end: datetime) -> int:
        """Fills the part of a gap that the recorder has purged: from the statistics, or else as unknown."""
        since, until = to_micros(start, UTC), to_micros(end, UTC)
        lost = self._store(self._converter.lost(self._current.values(), until))
        periods = {
            key: (max(since, stored.last or 0), until) for key, stored in self._converter.stored.items()
        }
        return lost + self._summarise(
            socket, {key: period for key, period in periods.items() if period[0] < until}
        )

    def _backfill(self, socket: Socket) -> int:
        """Loads the statistics from before each sensor's first state, or what an earlier run left of them."""
        since = to_micros(self._options.since, UTC) if self._options.since else 0
        periods = {
            key: (max(since, stored.summarised + 1 - HOUR if stored.summarised else 0), stored.first)
            for key, stored in self._converter.stored.items()
            if stored.first is not None
        }
        return self._summarise(socket, periods)

    def _summarise(self, socket: Socket, periods: dict[str, tuple[int, int]]) -> int:
        sensors = [
            s for s in self._current.values() if s.entity_id in periods and "state_class" in s.attributes
        ]
        found = ((s, history.hours_between(socket, s.entity_id, *periods[s.entity_id])) for s in sensors)
        entries = (summaries(self._converter, s, hours, not periods[s.entity_id][0]) for s, hours in found)
        return self._store(chain.from_iterable(entries))

    def _follow(self, socket: Socket) -> None:
        pace = Pace()
        while not self._stopping.is_set():
            states = self._take(socket, socket.events(WAIT_SECONDS))
            if self._watcher is not None and (pace.is_due or any(map(_is_alarm, states))):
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

    def _take(self, socket: Socket, events: list[dict[str, Any]]) -> list[State]:
        """Stores the changes among the events, and returns them."""
        changes = [event for event in events if event["event_type"] == "state_changed"]
        self._note_runs(map(_change, changes))
        changes = [change for change in changes if self._wants(change["data"]["entity_id"])]
        # A new entity id may be an old entity's, which only the registry tells.
        is_new = any(e["event_type"] != "state_changed" for e in events)
        is_new |= any(change["data"]["entity_id"] not in self._current for change in changes)
        if is_new:
            self._read_registries(socket)
        states = [state for state in map(_change, changes) if self._wants(state.entity_id)]
        for state in states:
            if state.state is None:
                self._current.pop(state.entity_id, None)
                self._leaving[state.entity_id] = state
            else:
                self._current[state.entity_id] = state
        if is_new:
            self._recognise()
        staying = [state for state in states if state.state is not None]
        self._store(self._converter.entries([*self._removed(), *staying]))
        if is_new:
            self._recognise()
        return staying

    def _note_runs(self, states: Iterable[State]) -> None:
        """Lets an automation or script that --include leaves out be a cause all the same, by its name."""
        options = replace(self._options, include=RUNNERS)
        for state in states:
            if options.wants(state.entity_id):
                name = name_in(state.attributes, "friendly_name") or state.entity_id
                name = self._converter.guid(state.entity_id) if self._wants(state.entity_id) else name
                self._converter.contexts.note(state.entity_id, name, state.attributes, state.context)

    def _removed(self) -> list[State]:
        """Takes the removals that no return has followed in time."""
        if not self._leaving:
            return []
        here, now = set(map(self._converter.guid, self._current)), datetime.now(UTC)
        left = [state for key, state in self._leaving.items() if self._converter.guid(key) not in here]
        self._leaving = {state.entity_id: state for state in left if abs(now - state.since) <= RETURN}
        return [state for state in left if state.entity_id not in self._leaving]

    def _watch(self) -> None:
        assert self._options.notify_from is not None
        self._watcher = self._mem.watch("unusual", timeout=0, threshold=self._options.notify_from)

    def _event_data(self, item: Notification) -> dict[str, Any]:
        assert item.oddity is not None
        return item.oddity.model_dump(mode="json") | {"space": self._mem.name}

    def _read_registries(self, socket: Socket) -> None:
        try:
            self._registries = history.registries(socket)
        except Refused as error:
            self._say(f"{error}, so entities get no places")
        self._converter.places = self._registries.places()
        self._own = self._registries.own()

    def _recognise(self) -> dict[str, Stored]:
        """Describes the home to the space, and learns what that holds. Returns the entities that went."""
        home = self._registries.home(self._current.values())
        found = self._connection.send(RECOGNISE_HOME, home)
        if found.members:
            self._connection.send(DESCRIBE_HOME, home)
        earlier = {key: stored for key, stored in self._converter.stored.items() if key not in self._current}
        self._converter.stored = earlier | found.members
        return {key: stored for key, stored in found.absent.items() if self._options.wants(key)}

    def _store(self, entries: Iterable[Entry]) -> int:
        """Returns how many were new."""

        def go_on(done: int = 0, total: int = 0) -> None:
            if self._stopping.is_set():
                raise _Stopped

        go_on()
        if (first := next(entries := iter(entries), None)) is None:
            return 0
        with closing(Spool()) as spool:
            spool.begin(STREAM)
            spool.live = True
            spool.settled.add(STREAM)
            spool_entries(chain([first], entries), spool, {}, None)
            spool.finish()
            stored = write(self._connection.send, spool, go_on, skip_bad=True).observed
            for problem in spool.rejected():
                self._say(f"left out a state: {problem.cause}")
        return stored


def _change(event: dict[str, Any]) -> State:
    if event["data"].get("new_state"):
        return history.state_of(event["data"]["new_state"])
    return State(event["data"]["entity_id"], None, datetime.fromisoformat(event["time_fired"]), {})


def _is_alarm(state: State) -> bool:
    kind = table().kinds.get(str(state.attributes.get("device_class")))
    return state.state == "on" and kind is not None and kind.safety

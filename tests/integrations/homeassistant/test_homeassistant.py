"""Replays what `live.py` recorded from Home Assistant 2026.2."""

import json
import re
import sqlite3
import threading
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from typer.testing import CliRunner
from websockets.sync.server import serve

import graphmem
from graphmem.cli import app
from tests.neo4j_server import free_port


def just_recorded():
    """With its times moved up to a minute ago, since alerts go by the clock."""
    text = Path(__file__).with_name("recorded.json").read_text()
    ended = moment(json.loads(text)["events"][-1]["data"]["new_state"])
    shift = timedelta(minutes=(datetime.now(UTC) - ended) // timedelta(minutes=1) - 1)
    text = re.sub(
        r"\d{4}-\d\d-\d\dT\d\d:\d\d", lambda at: f"{datetime.fromisoformat(at[0]) + shift:%FT%R}", text
    )
    return json.loads(
        re.sub(r"\b\d{10}(?=\.)", lambda at: str(int(at[0]) + shift // timedelta(seconds=1)), text)
    )


def moment(state):
    return datetime.fromisoformat(state["last_changed"])


RECORDED = just_recorded()
ANSWERS, EVENTS = RECORDED["answers"], RECORDED["events"]
LIGHT = "light.ceiling_lights"
FLIPS = [
    (moment(state), state["state"]) for e in EVENTS if (state := e["data"]["new_state"])["entity_id"] == LIGHT
]


class Home:
    """Each session begins when so many events have happened, sends some more, and is cut off.

    After the last one the token is refused, which ends the connector.
    """

    def __init__(self, sessions, fires=False):
        self.sessions, self.fires, self.fired = list(sessions), fires, []

    def __call__(self, socket):
        socket.send(json.dumps({"type": "auth_required"}))
        if json.loads(socket.recv())["access_token"] != "token" or not self.sessions:
            socket.send(json.dumps({"type": "auth_invalid"}))
            return
        socket.send(json.dumps({"type": "auth_ok"}))
        happened, sent = self.sessions.pop(0)
        # A change of a registry has the connector ask again, which shows that it has got that far.
        events, readings = [*EVENTS[happened:sent], {"event_type": "area_registry_updated"}], 0
        while True:
            message = json.loads(socket.recv(timeout=60))
            result = self.answer(message, happened)
            socket.send(
                json.dumps({"id": message["id"], "type": "result", "success": True, "result": result})
            )
            for event in events if message["type"] == "get_states" else ():
                socket.send(json.dumps({"id": 2, "type": "event", "event": event}))
            readings += message["type"] == "config/entity_registry/list"
            if self.fired if self.fires else readings == 2:
                return

    def answer(self, message, happened):
        if message["type"] == "fire_event":
            self.fired.append(message)
        states = {state["entity_id"]: state for state in ANSWERS["get_states"]}
        states |= {e["data"]["entity_id"]: e["data"]["old_state"] for e in reversed(EVENTS[happened:])}
        if message["type"] == "get_states":
            return list(states.values())
        if message["type"] != "history/history_during_period":
            return ANSWERS.get(message["type"])
        start, end = (datetime.fromisoformat(message[key]).timestamp() for key in ("start_time", "end_time"))
        return {
            entity: [r for r in rows if start < r["lu"] < min(end, moment(states[entity]).timestamp() + 1e-6)]
            for entity, rows in ANSWERS[message["type"]].items()
            if entity in message["entity_ids"]
        }


@contextmanager
def served(home):
    with serve(home, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.socket.getsockname()[1]}"


def connect(url, store, *options, token="token"):
    words = ["connect", "homeassistant", url, "--store", store, *options]
    return CliRunner().invoke(app, words, env={"HASS_TOKEN": token}).exception


def follow(home, store, mem, *options):
    with served(home) as url:
        ended = connect(url, store, "--space", mem.name, *options)
    assert isinstance(ended, graphmem.Unauthorized), ended


def flips(mem):
    changes = mem.changes(since=FLIPS[0][0])
    return [(change.time, change.after) for change in changes if change.label == "Ceiling Lights"]


def presses(mem):
    return len(mem.timeline(event="Push pressed", since=FLIPS[0][0]))


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("graphmem.integrations.homeassistant.connector.RETRY_SECONDS", (0,))
    monkeypatch.setattr("graphmem.integrations.homeassistant.connector.HISTORY", timedelta(days=2))


@pytest.fixture
def recorder(tmp_path):
    (folder := tmp_path / "copy").mkdir()
    with closing(sqlite3.connect(folder / "home-assistant_v2.db")) as database, database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE recorder_runs (run_id)")
        for table, (columns, rows) in RECORDED["tables"].items():
            database.execute(f"CREATE TABLE {table} ({columns})")
            database.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(rows[0]))})", rows)
    return folder / "home-assistant_v2.db"


def test_lost_connections_and_restarts_miss_nothing_and_count_nothing_twice(store, mem, cli, recorder):
    follow(Home([(0, 1), (3, 4)]), store, mem)
    assert flips(mem) == FLIPS[:4]
    follow(Home([(len(EVENTS) - 1, None), (len(EVENTS), None)]), store, mem)
    assert (flips(mem), presses(mem)) == (FLIPS, 1)
    assert (mem.where(LIGHT).last.location, mem.stats().timezone) == ("Study", "Europe/Madrid")
    assert cli(mem, "ingest", recorder)["observed"] == 0
    assert mem.check().ok


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_the_recorder_is_read_and_left_as_it_was(mem, cli, recorder):
    before = recorder.read_bytes()
    (storage := recorder.with_name(".storage")).mkdir()
    for name, key in (("area", "areas"), ("device", "devices"), ("entity", "entities")):
        registry = {"data": {key: ANSWERS[f"config/{name}_registry/list"]}}
        (storage / f"core.{name}_registry").write_text(json.dumps(registry))
    cli(mem, "ingest", recorder)
    assert (flips(mem), presses(mem)) == (FLIPS, 1)
    assert mem.where(LIGHT).last.location == "Study"
    nodes = {node.label for kind in ("entity", "concept") for node in mem.graph.get_nodes_by_type(kind)}
    assert {"Outside Temperature", "temperature", "motion"} <= nodes
    assert not any("password" in label.lower() or "date" in label.lower() for label in nodes)
    assert (recorder.read_bytes(), set(recorder.parent.iterdir())) == (before, {recorder, storage})


def test_a_copy_that_was_cut_short_is_named(recorder):
    recorder.write_bytes(recorder.read_bytes()[:5_000])
    refused = CliRunner().invoke(app, ["ingest", str(recorder), "--store", ":memory:"]).exception
    assert "malformed" in str(refused) and ".backup" in str(refused)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_alerts_outlast_a_refresh(store, mem):
    class Refreshed(Home):
        def answer(self, message, happened):
            if message["type"] == "get_states":
                mem.refresh()
            return super().answer(message, happened)

    mem.observe(time=FLIPS[0][0] - timedelta(days=1), events=["tick"])
    follow(Refreshed([(0, 1), (len(EVENTS), None)]), store, mem, "--notify")
    assert flips(mem) == FLIPS


def test_a_token_that_cannot_notify_is_named_at_once(monkeypatch):
    monkeypatch.setitem(ANSWERS, "auth/current_user", {"is_admin": False})
    with served(Home([(0, 0)])) as url:
        assert "administrator's token" in str(connect(url, ":memory:", "--notify"))


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_patterns_choose_entities_and_an_oddity_is_fired(store, mem):
    began = FLIPS[0][0]
    mem.observe_many({"time": began - timedelta(hours=h), "events": ["tick"]} for h in range(480, 0, -6))
    home = Home([(0, None)], fires=True)
    patterns = ["--include", "*.push*", "--include", "light", "--exclude", "event.*", "--exclude", "light.c*"]
    follow(home, store, mem, "--notify", "--threshold", "0.55", *patterns)
    assert [node.label for node in mem.graph.get_nodes_by_type("entity")] == ["Push"]
    assert home.fired[0]["event_type"] == "graphmem_unusual"
    assert "Push pressed" in home.fired[0]["event_data"]["reason"]


def test_a_wrong_token_or_address_is_named_at_once():
    with served(Home([(0, 0)])) as url:
        assert "refused the token in HASS_TOKEN" in str(connect(url, ":memory:", token="wrong"))
        assert "set HASS_TOKEN" in str(connect(url, ":memory:", token=""))
    with served(lambda socket: socket.send("hello")) as url:
        assert "is not Home Assistant" in str(connect(url, ":memory:"))
    closed = f"http://127.0.0.1:{free_port()}"
    assert f"can't reach Home Assistant at {closed}" in str(connect(closed, ":memory:"))
    assert "give Home Assistant's address" in str(connect("8123", ":memory:"))

"""Against a real Home Assistant with its demo devices, and so not part of `make test`:

    HASS_URL=… HASS_TOKEN=… HASS_DATABASE=…/home-assistant_v2.db \\
        pytest tests/integrations/homeassistant/live.py

It switches devices there. With RECORD=1 it also rewrites `recorded.json`, which `make test` replays.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import httpx

import graphmem
from graphmem.integrations.homeassistant.websocket import logged_in
from tests.serving import COMMAND, run

URL, TOKEN = os.environ["HASS_URL"], os.environ["HASS_TOKEN"]
LIGHT, BUTTON, EVENT = "light.ceiling_lights", "button.push", "event.push_button_press"
KEPT = [
    LIGHT,
    BUTTON,
    EVENT,
    "sensor.outside_temperature",
    "binary_sensor.movement_backyard",
    "text.password",
    "datetime.date_and_time",
]


@contextmanager
def connector(store, *options):
    process = subprocess.Popen([*COMMAND, "connect", "homeassistant", URL, "--store", store, *options])
    try:
        yield
    finally:
        process.kill()
        process.wait()


def eventually(find):
    deadline = time.monotonic() + 90
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


def act(hass, service, entity):
    hass.call("call_service", domain=entity.partition(".")[0], service=service, target={"entity_id": entity})


def flips(mem, since):
    return [(c.time, c.after) for c in mem.changes(since=since) if c.label == "Ceiling Lights" and c.before]


def test_a_real_home_is_followed_exactly(tmp_path):
    store = str(tmp_path / "home.db")
    with logged_in(URL, TOKEN) as hass, graphmem.open(store) as mem:
        act(hass, "turn_on", LIGHT)
        began = datetime.now(UTC)
        areas = {area["name"]: area for area in hass.call("config/area_registry/list")}
        area = areas.get("Study") or hass.call("config/area_registry/create", name="Study")
        hass.call("config/entity_registry/update", entity_id=LIGHT, area_id=area["area_id"])
        hass.call("subscribe_events", event_type="state_changed")
        with connector(store):
            eventually(lambda: mem.frame("homeassistant"))
            act(hass, "turn_off", LIGHT)
            eventually(lambda: flips(mem, began))
        asked = run("ask", "When was Ceiling Lights last off?", "--store", store)
        assert f"{flips(mem, began)[0][0]:%H:%M}" in asked.stdout, asked
        assert (mem.where(LIGHT).last.location, mem.stats().timezone) == ("Study", "Europe/Madrid")

        for _ in range(5):
            act(hass, "toggle", LIGHT)
        act(hass, "press", BUTTON)
        with connector(store):
            eventually(lambda: len(flips(mem, began)) >= 6)
            act(hass, "toggle", LIGHT)
            eventually(lambda: len(flips(mem, began)) >= 7)
        events = [event for event in hass.events(0) if event["data"]["entity_id"] in KEPT]
        states = [event["data"]["new_state"] for event in events if event["data"]["entity_id"] == LIGHT]
        assert flips(mem, began) == [(datetime.fromisoformat(s["last_changed"]), s["state"]) for s in states]
        assert len(mem.timeline(event="Push pressed", since=began)) == 1

        time.sleep(2)
        database, copy = Path(os.environ["HASS_DATABASE"]), tmp_path / "home-assistant_v2.db"
        with closing(sqlite3.connect(database)) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)
        for space in ("copy", "default"):
            loaded = run("ingest", copy, "--store", store, "--space", space)
            assert loaded.returncode == 0, loaded.stderr
            assert flips(mem.space(space), began) == flips(mem, began) and len(flips(mem, began)) == 7
        assert len(mem.timeline(event="Push pressed", since=began)) == 1
        if os.environ.get("RECORD"):
            record(hass, began, events, copy)


def test_an_oddity_arrives_as_an_event(tmp_path):
    store, now = str(tmp_path / "home.db"), datetime.now(UTC)
    with logged_in(URL, TOKEN) as hass, graphmem.open(store) as mem:
        mem.observe_many({"time": now - timedelta(hours=h), "events": ["tick"]} for h in range(960, 0, -1))
        hass.call("subscribe_events", event_type="graphmem_unusual")
        with connector(store, "--notify", "--threshold", "0.6", "--include", "lock.front_door"):
            eventually(lambda: mem.frame("homeassistant"))
            act(hass, "unlock", "lock.front_door")
            assert "Front Door" in eventually(lambda: hass.events(1))[0]["data"]["reason"]


def test_statistics_renamings_removals_and_floors_are_followed(tmp_path):
    store, meter, lamp = str(tmp_path / "home.db"), "sensor.total_energy_kwh", "light.bed_light"
    today = datetime.now(ZoneInfo("Europe/Madrid")).replace(hour=0, minute=0, second=0, microsecond=0)
    start = (today - timedelta(days=400)).astimezone(UTC)
    hours = [{"start": str(start + timedelta(hours=n)), "state": n / 2, "sum": n / 2} for n in range(24 * 5)]
    metadata = {"statistic_id": meter, "source": "recorder", "name": None, "unit_of_measurement": "kWh"}
    metadata |= {"has_sum": True, "mean_type": 0, "unit_class": "energy"}
    rest = httpx.Client(base_url=f"{URL}/api/states/", headers={"Authorization": f"Bearer {TOKEN}"})

    def is_removed(entity):
        return not mem.ask(f"Is the {entity} on?").understood

    with logged_in(URL, TOKEN) as hass, graphmem.open(store) as mem:
        hass.call("recorder/import_statistics", metadata=metadata, stats=hours)
        floor = hass.call("config/floor_registry/create", name="Upstairs")["floor_id"]
        area = hass.call("config/area_registry/create", name="Loft", floor_id=floor)["area_id"]
        hass.call("config/entity_registry/update", entity_id=lamp, area_id=area)
        for name in ("heater", "pump"):
            rest.post(f"switch.{name}", json={"state": "on", "attributes": {"friendly_name": name}})
        with connector(store):
            day = {"since": start + timedelta(days=1), "until": start + timedelta(days=2)}
            eventually(lambda: mem.entities.get(meter) and mem.spans(entity=meter, **day))
            assert mem.ask({"want": "reading", "pick": "total", "entities": [meter], **day}).value == 12
            act(hass, "turn_on", lamp)
            hass.call(
                "config/entity_registry/update", entity_id=lamp, new_entity_id="light.loft", name="Loft Lamp"
            )
            eventually(lambda: mem.entities.get("Loft Lamp"))
            act(hass, "turn_off", "light.loft")
            assert not is_removed("heater")
            rest.delete("switch.heater")
            eventually(lambda: is_removed("heater"))
        hass.call("config/entity_registry/update", entity_id="light.loft", new_entity_id=lamp, name=None)
        rest.delete("switch.pump")
        went = datetime.now(UTC)
        time.sleep(2)
        act(hass, "turn_on", lamp)
        with connector(store):
            eventually(lambda: is_removed("pump"))
        assert abs(mem.spans(entity="pump", state="on")[0].end - went) < timedelta(seconds=1)
        assert len(mem.spans(entity=lamp, state="on", location="Upstairs")) == 2
        assert mem.entities.get("light.loft").label == "Bed Light" and mem.check().ok
        hass.call("config/area_registry/delete", area_id=area)
        hass.call("config/floor_registry/delete", floor_id=floor)


def test_an_automation_and_a_person_are_named_as_causes(tmp_path):
    store, switch, light = str(tmp_path / "home.db"), "switch.ac", "light.kitchen_lights"
    rule = {
        "alias": "Cool and bright",
        "triggers": [{"trigger": "state", "entity_id": switch, "to": "on"}],
        "actions": [{"action": "light.turn_on", "target": {"entity_id": light}}],
    }
    headers = {"Authorization": f"Bearer {TOKEN}"}
    httpx.post(f"{URL}/api/config/automation/config/cool", json=rule, headers=headers).raise_for_status()
    with logged_in(URL, TOKEN) as hass, graphmem.open(store) as mem:
        user = hass.call("auth/current_user")["id"]
        if not any(person["user_id"] == user for person in hass.call("person/list")["storage"]):
            hass.call("person/create", name="Ana", user_id=user)
        eventually(lambda: any(s["entity_id"].startswith("automation.") for s in hass.call("get_states")))
        act(hass, "turn_off", switch)
        act(hass, "turn_off", light)
        with connector(store):
            eventually(lambda: mem.frame("homeassistant"))
            act(hass, "turn_on", switch)
            eventually(lambda: mem.ask("Why did the kitchen lights come on?").understood)
        time.sleep(2)
        copy = tmp_path / "home-assistant_v2.db"
        with (
            closing(sqlite3.connect(os.environ["HASS_DATABASE"])) as source,
            closing(sqlite3.connect(copy)) as target,
        ):
            source.backup(target)
        assert run("ingest", copy, "--store", store, "--space", "copy").returncode == 0
        for space in (mem, mem.space("copy")):
            assert space.ask("Why did the kitchen lights come on?").value == "Cool and bright"
            assert (space.why(switch).cause, space.check().problems) == ("Ana", [])


def record(hass, began, events, database):
    answers = {"get_config": {key: hass.call("get_config")[key] for key in ("state", "time_zone")}}
    answers["auth/current_user"] = {"is_admin": hass.call("auth/current_user")["is_admin"]}
    answers["get_states"] = [state for state in hass.call("get_states") if state["entity_id"] in KEPT]
    entities = [e for e in hass.call("config/entity_registry/list") if e["entity_id"] in KEPT]
    devices = hass.call("config/device_registry/list")
    answers["config/entity_registry/list"] = entities
    answers["config/device_registry/list"] = [
        d for d in devices if d["id"] in {e["device_id"] for e in entities}
    ]
    answers["config/area_registry/list"] = hass.call("config/area_registry/list")
    answers["history/history_during_period"] = hass.call(
        "history/history_during_period",
        start_time=(began - timedelta(days=1)).isoformat(),
        entity_ids=KEPT,
        include_start_time_state=False,
        significant_changes_only=False,
    )
    queries = {
        "states_meta": "metadata_id, entity_id",
        "states": "state_id, metadata_id, state, last_changed_ts, last_updated_ts, attributes_id",
        "state_attributes": "attributes_id, shared_attrs",
    }
    with closing(sqlite3.connect(shutil.copy(database, database.with_name("kept.db")))) as db:
        db.execute(f"DELETE FROM states_meta WHERE entity_id NOT IN ({','.join('?' * len(KEPT))})", KEPT)
        db.execute("DELETE FROM states WHERE metadata_id NOT IN (SELECT metadata_id FROM states_meta)")
        db.execute(
            "DELETE FROM state_attributes WHERE attributes_id NOT IN (SELECT attributes_id FROM states)"
        )
        tables = {t: [c, db.execute(f"SELECT {c} FROM {t}").fetchall()] for t, c in queries.items()}
    recording = {"answers": answers, "events": events, "tables": tables}
    Path(__file__).with_name("recorded.json").write_text(json.dumps(recording) + "\n")

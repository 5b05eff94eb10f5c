"""`custom_components/graphmem` in a real Home Assistant, with the variables that `live.py` needs.

Before Home Assistant starts, copy `custom_components/graphmem`, and `llm_probe` from this folder, into its
`custom_components`. It needs `conversation:`, `config:` and an `automations.yaml`. Keep the checkout off its
PYTHONPATH, where our `custom_components` would hide its own.
"""

import json
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from graphmem.integrations.homeassistant.websocket import Refused, logged_in
from tests.integrations.homeassistant.live import LIGHT, TOKEN, URL, act, eventually
from tests.neo4j_server import free_port
from tests.serving import COMMAND, run

ENTRIES = "config/config_entries"
AGENT, ALERT, SENSOR = "conversation.graphmem", "event.graphmem_alert", "sensor.ceiling_on"
BLUEPRINT = Path(__file__).parents[3] / "blueprints/automation/graphmem/alert_to_phone.yaml"
rest = httpx.Client(base_url=f"{URL}/api/", headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60)


class Server:
    def __init__(self, folder):
        self.port, self.keys = free_port(), folder / "keys.json"
        self.url, self._store = f"http://127.0.0.1:{self.port}", folder / "home.db"

    def new_key(self):
        return run("keys", "create", "--space", "home", "--keys", self.keys).stdout.strip()

    @contextmanager
    def running(self):
        options = ["--store", self._store, "--space", "home", "--port", self.port, "--keys", self.keys]
        process = subprocess.Popen([*COMMAND, "connect", "homeassistant", URL, "--serve", *map(str, options)])
        try:
            yield
        finally:
            process.terminate()
            assert process.wait(40) == 0


@pytest.fixture
def hass():
    with logged_in(URL, TOKEN) as socket:
        yield socket
    for entry in rest.get(f"{ENTRIES}/entry", params={"domain": "graphmem"}).json():
        rest.delete(f"{ENTRIES}/entry/{entry['entry_id']}").raise_for_status()


def filled_in(handler, path=f"{ENTRIES}/flow", **typed):
    form = rest.post(path, json={"handler": handler}).json()
    result = rest.post(f"{path}/{form['flow_id']}", json=typed).json()
    if result["type"] == "form":
        rest.delete(f"{path}/{form['flow_id']}")
    return result


def state(entity):
    return rest.get(f"states/{entity}").json().get("state")


def called(hass, domain, service, **data):
    return hass.call("call_service", domain=domain, service=service, service_data=data, return_response=True)[
        "response"
    ]


def ask(hass, question):
    return called(hass, "graphmem", "ask", question=question)


def say(hass, text, **chat):
    reply = called(hass, "conversation", "process", text=text, agent_id=AGENT, **chat)
    return reply["response"]["speech"]["plain"]["speech"], reply["conversation_id"]


def leak(entity, name, wet="on"):
    attributes = {"device_class": "moisture", "friendly_name": name}
    rest.post(
        f"states/binary_sensor.{entity}", json={"state": wet, "attributes": attributes}
    ).raise_for_status()


def test_a_household_sets_it_up_asks_and_is_alerted(hass, tmp_path):
    server = Server(tmp_path)
    right = {"url": server.url, "space": "home", "api_key": server.new_key()}
    assert filled_in("graphmem", **right)["errors"] == {"url": "cannot_connect"}
    with server.running():
        eventually(
            lambda: filled_in("graphmem", **right | {"space": "hmoe"})["errors"] == {"space": "unknown_space"}
        )
        for field, wrong, problem in [
            ("url", URL, "not_graphmem"),
            ("url", "ftp://x", "invalid_url"),
            ("api_key", "", "key_needed"),
            ("api_key", "wrong", "invalid_auth"),
        ]:
            assert filled_in("graphmem", **right | {field: wrong})["errors"] == {field: problem}
        entry = filled_in("graphmem", **right | {"url": f" 127.0.0.1:{server.port}/ "})["result"]["entry_id"]
        assert filled_in("graphmem", **right)["reason"] == "already_configured"
        eventually(lambda: state(ALERT) == "unknown")
        questions_are_answered(hass)
        a_sensor_follows_its_question(hass, entry)
        phone = alerts_reach_a_phone(hass)

    eventually(lambda: {state(entity) for entity in (AGENT, ALERT, SENSOR)} == {"unavailable"})
    with pytest.raises(Refused, match="can't be reached"):
        ask(hass, "Are the ceiling lights on?")
    assert say(hass, "Are the ceiling lights on?")[0] == "I can't reach the home's history now."
    leak("attic_leak", "Attic Leak")
    with server.running():
        eventually(lambda: state(SENSOR) == "no" and len(phone()) == 3)
        hass.call(
            "call_service",
            domain="homeassistant",
            service="reload_config_entry",
            service_data={"entry_id": entry},
        )
        time.sleep(3)
        assert [sent["message"].partition(" went")[0] for sent in phone()] == [
            "Cellar Leak",
            "Sink Leak",
            "Attic Leak",
        ]
        a_revoked_key_is_asked_for_anew(hass, server, right)


def questions_are_answered(hass):
    for service, is_on in (("turn_on", True), ("turn_off", False)):
        act(hass, service, LIGHT)
        eventually(lambda is_on=is_on: ask(hass, "Are the ceiling lights on?")["value"] is is_on)
    text = "No: the Ceiling Lights are off."
    assert ask(hass, "Are the ceiling lights on?") == {
        "text": text,
        "value": False,
        "unit": None,
        "understood": True,
    }
    assert ask(hass, "How long were the ceiling lights on today?")["unit"] == "s"
    assert ask(hass, "What is the outside temperature?")["unit"] == "°C"

    said, chat = say(hass, "Are the ceiling lights on?")
    assert said == text
    assert "Kitchen Lights" in say(hass, "And the kitchen lights?", conversation_id=chat)[0]
    declined, _ = say(hass, "Why is the sky blue, and what should I cook?")
    assert declined.count(".") == 1 and len(declined) <= 100
    assert json.loads(filled_in("llm_probe", question="Are the ceiling lights on?")["reason"])["text"] == text


def a_sensor_follows_its_question(hass, entry):
    def add(**typed):
        return filled_in([entry, "question"], f"{ENTRIES}/subentries/flow", **typed)

    assert add(question="Why is the sky blue?")["errors"] == {"question": "declined"}
    add(question="Are the ceiling lights on?", name="Ceiling on")
    add(question="How long were the ceiling lights on today?", name="Ceiling hours")
    add(question="When were the ceiling lights last turned off?", name="Ceiling off")
    eventually(lambda: state(SENSOR) == "no" and state("sensor.ceiling_hours") != "unavailable")
    hours = float(state("sensor.ceiling_hours"))
    act(hass, "turn_on", LIGHT)
    eventually(lambda: state(SENSOR) == "yes")
    time.sleep(1)
    act(hass, "turn_off", LIGHT)
    eventually(lambda: state(SENSOR) == "no" and float(state("sensor.ceiling_hours")) > hours)
    switched = rest.get(f"states/{LIGHT}").json()["last_changed"]
    eventually(lambda: state("sensor.ceiling_off")[:19] == switched[:19])


def alerts_reach_a_phone(hass):
    """Returns a function that gives all that the blueprint has sent."""
    path, sent = "graphmem/alert_to_phone.yaml", []
    hass.call(
        "blueprint/save", domain="automation", path=path, yaml=BLUEPRINT.read_text(), allow_override=True
    )
    use = {"path": path, "input": {"phone": "notify.persistent_notification"}}
    rest.post(
        "config/automation/config/phone", json={"alias": "phone", "use_blueprint": use}
    ).raise_for_status()
    eventually(lambda: state("automation.phone") == "on")
    hass.call("subscribe_events", event_type="call_service")

    def phone():
        sent.extend(e["data"]["service_data"] for e in hass.events(0.2) if e["data"]["domain"] == "notify")
        return sent

    leak("cellar_leak", "Cellar Leak")
    leak("sink_leak", "Sink Leak")
    eventually(lambda: len(phone()) == 2)
    assert (sent[0]["title"], sent[0]["data"]["priority"]) == ("Alarm at home", "high")
    assert rest.get(f"states/{ALERT}").json()["attributes"]["event_type"] == "alarm"
    return phone


def a_revoked_key_is_asked_for_anew(hass, server, right):
    run("keys", "revoke", right["api_key"], "--keys", server.keys)
    (flow,) = eventually(lambda: hass.call("config_entries/flow/progress"))
    assert state(ALERT) == "unavailable"
    done = rest.post(f"{ENTRIES}/flow/{flow['flow_id']}", json=right | {"api_key": server.new_key()}).json()
    assert done["reason"] == "reauth_successful"
    eventually(lambda: state(SENSOR) == "no")

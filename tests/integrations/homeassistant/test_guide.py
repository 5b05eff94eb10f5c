"""The guide's commands and answers, with a replayed Home Assistant and a simulated household."""

import os
import re
import shlex
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import yaml
from typer.testing import CliRunner

from graphmem.cli import app
from tests.integrations.homeassistant.recorders import Household, at
from tests.integrations.homeassistant.test_homeassistant import EVENTS, Home, connect, served
from tests.neo4j_server import free_port
from tests.serving import COMMAND

ROOT = Path(__file__).parents[3]
SHOWN = re.findall(r"^    (\S.*)", (ROOT / "docs/guides/home.md").read_text(encoding="utf-8"), re.M)
KEYS, CONNECT, *QUESTIONS = (shlex.split(line)[1:] for line in SHOWN if line.startswith("graphmem "))


def printed(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def test_it_follows_and_serves_in_one_process_and_stops_cleanly(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    key, port, deadline = printed(*KEYS).strip(), free_port(), time.monotonic() + 120
    # A home that waits for an alert never hangs up.
    with served(Home([(len(EVENTS), None)], fires=True)) as url:
        words = [{"http://homeassistant.local:8123": url, "0.0.0.0": "127.0.0.1"}.get(w, w) for w in CONNECT]
        process = subprocess.Popen(
            [*COMMAND, *words, "--port", str(port)], env=os.environ | {"HASS_TOKEN": "token"}
        )
        try:
            answer = {}
            while answer.get("value") != "Study" and process.poll() is None and time.monotonic() < deadline:
                time.sleep(0.2)
                with suppress(httpx.TransportError):
                    answer = httpx.post(
                        f"http://127.0.0.1:{port}/v1/spaces/default/ask",
                        json={"text": "Where are the ceiling lights?"},
                        headers={"Authorization": f"Bearer {key}"},
                        timeout=60,
                    ).json()
        finally:
            process.terminate()
        assert (answer.get("value"), process.wait(60)) == ("Study", 0)


def test_a_wrong_token_stops_the_server_too(tmp_path):
    with served(Home([])) as url:
        words = ["connect", "homeassistant", url, "--serve", "--port", str(free_port())]
        environment = os.environ | {"HASS_TOKEN": "wrong"}
        ended = subprocess.run(
            [*COMMAND, *words], cwd=tmp_path, env=environment, capture_output=True, timeout=120
        )
        assert ended.returncode == 1 and b"refused the token" in ended.stderr.splitlines()[-1]
        assert "add --serve" in str(connect(url, ":memory:", "--port", "8001"))


def test_the_questions_get_the_answers_that_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    household = Household(52, seed=0)
    monkeypatch.setattr("graphmem.core.times.now", lambda: round(household.now.timestamp() * 1e6))
    printed("ingest", household.copy(tmp_path / "copy", at(38), household.now), "--timezone", "UTC")
    for question, answer in zip(QUESTIONS, SHOWN[-len(QUESTIONS) :], strict=True):
        assert " ".join(printed(*question).split()).startswith(answer)


@pytest.mark.parametrize("name", ["deploy/graphmem-home.service", "docker/compose.home.yaml"])
def test_the_services_run_a_command_that_exists(name):
    text = (ROOT / name).read_text()
    if name.endswith("yaml"):
        words = yaml.safe_load(text)["services"]["graphmem"]["command"]
    else:
        words = re.findall("^ExecStart=(.*)", text, re.M)[0].split()[1:]
    assert "set HASS_TOKEN" in str(CliRunner().invoke(app, words, env={"HASS_TOKEN": ""}).exception)

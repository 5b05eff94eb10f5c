"""The launcher's refusals. A real start, stop and restart are in test_faults.py, which needs them anyway."""

import json
import shutil
import socket
import subprocess
import sys

import pytest

from graphmem.core.errors import Conflict, InvalidInput, StoreUnavailable
from graphmem.engine.store import distribution
from graphmem.engine.store.distribution import Release
from graphmem.engine.store.launcher import LocalNeo4j
from tests.neo4j_server import free_port


def program(folder, name, script):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!{shutil.which('sh', path='/bin')}\n{script}\n")
    (folder / name).chmod(0o755)
    return str(folder / name)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A machine with nothing installed. Calling it installs a Java of that version."""
    javas = []
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(distribution, "_installed_javas", lambda: javas)

    def install(version, then=""):
        script = f"""[ "$1" = -version ] && echo 'openjdk version "{version}"' >&2 && exit\n{then}"""
        javas.append(program(tmp_path / "bin", f"java{version}", script))

    return install


def up(tmp_path, **options):
    return LocalNeo4j(tmp_path / "neo4j").up(**{"bolt_port": free_port(), "browser_port": None} | options)


def test_without_java_it_says_what_to_install_and_gives_the_docker_command(tmp_path, machine):
    with pytest.raises(
        StoreUnavailable, match=r"needs Java 17 or 21.*has none.*docker run .* neo4j:5\.26\.30"
    ):
        up(tmp_path)


def test_a_java_that_the_release_does_not_support_is_named(tmp_path, machine):
    machine("1.8.0_402")
    machine("17.0.15")
    with pytest.raises(StoreUnavailable, match="needs Java 21 or 25, and this machine has 8 and 17"):
        up(tmp_path, version="2026.08.1")


def test_without_maven_it_says_what_to_install_and_gives_the_docker_command(tmp_path, machine):
    machine("21")
    with pytest.raises(StoreUnavailable, match=r"apt install maven.*docker run"):
        up(tmp_path)


def test_a_failed_download_is_reported_and_not_taken_for_the_jars(tmp_path, machine):
    machine("21")
    program(tmp_path / "bin", "mvn", "echo '[ERROR] no route'; exit 1")
    for _ in range(2):
        with pytest.raises(StoreUnavailable, match=r"could not download .*no route"):
            up(tmp_path)


def test_a_server_that_dies_while_starting_is_reported_with_its_cause(tmp_path, machine):
    machine("21", 'case "$*" in *AdminTool*) ;; *) echo "Caused by: too little memory"; exit 1;; esac')
    program(tmp_path / "bin", "mvn", "")
    with pytest.raises(StoreUnavailable, match=r"too little memory.*console\.log"):
        up(tmp_path)
    assert not LocalNeo4j(tmp_path / "neo4j").down()


def test_a_server_whose_database_did_not_start_is_stopped_and_the_repair_is_named(tmp_path, machine):
    (tmp_path / "neo4j/logs").mkdir(parents=True)
    (tmp_path / "neo4j/logs/debug.log").write_text(
        "Starting 'DatabaseId{1[neo4j]}'.\nFailed to start DatabaseId{1[neo4j]}\n"
        "Error reading transaction logs"
    )
    machine("21", 'case "$*" in *AdminTool*) ;; *) echo Started.; while /bin/sleep 0.1; do :; done;; esac')
    program(tmp_path / "bin", "mvn", "")
    with pytest.raises(StoreUnavailable, match="--repair-log"):
        up(tmp_path)
    assert not LocalNeo4j(tmp_path / "neo4j").down()


@pytest.mark.parametrize("option", ["bolt_port", "browser_port"])
def test_a_taken_port_is_named_with_its_option(tmp_path, option):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        with pytest.raises(Conflict, match=f"Port {port} is taken.*--{option.replace('_', '-')}"):
            up(tmp_path, **{option: port})


@pytest.mark.parametrize("options", [{"version": "latest"}, {"heap": "lots"}, {"page_cache": "1g\nx=y"}])
def test_a_bad_option_is_refused(tmp_path, options):
    with pytest.raises(InvalidInput):
        up(tmp_path, **options)


def test_the_settings_of_another_installation_are_not_overwritten(tmp_path):
    settings = tmp_path / "neo4j/conf/neo4j.conf"
    settings.parent.mkdir(parents=True)
    settings.write_text("mine")
    with pytest.raises(Conflict, match="didn't set up"):
        up(tmp_path)
    assert settings.read_text() == "mine"


def test_down_leaves_alone_a_process_that_has_since_taken_the_pid(tmp_path):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        state = {"format": 1, "token": "t", "version": "5.26.30", "bolt_port": 1, "browser_port": None}
        (tmp_path / "server.json").write_text(json.dumps(state | {"pid": other.pid}))
        assert not LocalNeo4j(tmp_path).down()
        other.communicate(b"\n")
    assert other.returncode == 0


def test_each_line_of_releases_has_its_own_reporting_switched_off():
    five, current = (Release(version).settings(7687, 7474, "1g") for version in ("5.26.30", "2026.08.1"))
    assert five["dbms.usage_report.enabled"] == current["dbms.usage_report.enabled"] == "false"
    for key in ("dbms.fleet_manager.enabled", "server.fleet_discovery.enabled"):
        assert key not in five
        assert current[key] == "false"

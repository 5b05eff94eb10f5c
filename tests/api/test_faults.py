"""Crashes, outages and full disks, against real processes. benchmarks/faults.py is the long form."""

import json
import os
import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import neo4j
import psutil
import pytest

import graphmem
from graphmem.core.errors import OutcomeUnknown, StoreUnavailable
from tests.api.load import Load, disposable_neo4j, kill_neo4j, kill_server
from tests.api.processes import Service, eventually
from tests.neo4j_server import NoNeo4j
from tests.serving import run

local_stores = pytest.mark.parametrize("store", ["sqlite", "neo4j"], indirect=True)


@pytest.fixture(scope="module")
def own_neo4j():
    with ExitStack() as stack:
        try:
            yield stack.enter_context(disposable_neo4j(browser=True))
        except NoNeo4j as reason:
            if os.environ.get("CI"):
                raise
            pytest.skip(f"NO NEO4J TO KILL, SO THESE TESTS DID NOT RUN: {reason}")


@pytest.fixture
def served_neo4j(own_neo4j, tmp_path):
    with Service(tmp_path, own_neo4j.up().uri, auth=own_neo4j.auth) as service:
        yield service
    assert own_neo4j.auth[1] not in service.log


@local_stores
def test_every_acknowledged_write_survives_the_server_being_killed(store, mem, tmp_path):
    with Service(tmp_path, store) as service:
        load = Load(service, mem.name)
        for _ in range(3):
            kill_server(load)
        load.audit()


def test_every_acknowledged_write_survives_neo4j_being_killed_and_the_server_recovers(
    own_neo4j, served_neo4j
):
    load = Load(served_neo4j, "killed")
    for _ in range(2):
        kill_neo4j(load, own_neo4j)
    load.audit()
    assert "status=500" not in served_neo4j.log


def test_a_hung_neo4j_gives_503_and_the_server_recovers(own_neo4j, served_neo4j):
    load, java = Load(served_neo4j, "hung"), own_neo4j.up().process()
    try:
        load.interrupt(java.suspend)
        assert (served_neo4j.status("/healthz"), served_neo4j.status("/readyz")) == (200, 503)
    finally:
        java.resume()
    load.resume()
    load.audit()


def test_a_terminated_transaction_is_to_be_retried_and_writes_nothing(own_neo4j):
    uri, auth = own_neo4j.up().uri, own_neo4j.auth
    waiting = "SHOW TRANSACTIONS YIELD transactionId, status WHERE status STARTS WITH 'Blocked'"
    with (
        graphmem.open(uri, "terminated", auth=auth) as mem,
        neo4j.GraphDatabase.driver(uri, auth=auth, telemetry_disabled=True) as driver,
        ThreadPoolExecutor(1) as pool,
    ):
        mem.observe(location="Hall")
        with driver.session(database="neo4j") as session, session.begin_transaction() as holder:
            holder.run("MATCH (s:GraphmemSpace {name: 'terminated'}) SET s.locked = true").consume()
            write = pool.submit(mem.observe, location="Hall")
            (blocked,) = eventually(lambda: driver.execute_query(waiting, database_="neo4j").records)
            driver.execute_query("TERMINATE TRANSACTIONS $id", id=blocked[0], database_="neo4j")
            with pytest.raises(StoreUnavailable, match="retry"):
                write.result()
        assert mem.frame().step_count == 1


def test_the_cli_finds_a_running_neo4j_with_its_browser_and_stops_it(own_neo4j):
    launch = own_neo4j.up()
    found = json.loads(run("neo4j", "up", "--dir", own_neo4j.home, "--json").stdout)
    assert found["uri"] == launch.uri
    browser = httpx.get(found["browser"])
    assert "Neo4j Browser" in browser.text
    assert "default-src 'self'" in browser.headers["content-security-policy"]
    assert own_neo4j.password_file.stat().st_mode & 0o077 == 0

    assert "has stopped" in run("neo4j", "down", "--dir", own_neo4j.home).stdout
    assert launch.process() is None
    assert "No Neo4j is running" in run("neo4j", "down", "--dir", own_neo4j.home).stdout


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux, to limit another process")
def test_a_full_disk_gives_a_clear_error_and_an_intact_store(tmp_path):
    with Service(tmp_path, tmp_path / "full.db") as service:
        load, server = Load(service, "full"), psutil.Process(service.process.pid)
        before = server.rlimit(resource.RLIMIT_FSIZE)
        load.interrupt(lambda: server.rlimit(resource.RLIMIT_FSIZE, (200_000, before[1])))
        for writer in load.writers:
            assert isinstance(writer.last_failure, StoreUnavailable | OutcomeUnknown)
            assert "disk" in str(writer.last_failure)
        assert load.mem.where("Cat").last
        server.rlimit(resource.RLIMIT_FSIZE, before)
        load.resume()
        load.audit()

"""What the driver raises, and what graphmem makes of it."""

import multiprocessing
import socket
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import neo4j
import pytest
from neo4j import exceptions as failures

import graphmem
from graphmem.engine.store.neo4j import engine, queries
from graphmem.engine.store.neo4j.errors import translated
from tests.api.processes import eventually
from tests.relay import COMMIT, ROLLBACK, Relay

PATIENCE = 2
on_neo4j = pytest.mark.parametrize("store", ["neo4j"], indirect=True)


@pytest.fixture
def relayed(neo4j_uri, monkeypatch):
    monkeypatch.setattr(engine, "CONNECT_SECONDS", PATIENCE - 1)
    with Relay(neo4j_uri, PATIENCE) as relay, graphmem.open(relay.uri, f"test-{uuid.uuid4().hex}") as mem:
        try:
            yield relay, mem
        finally:
            with graphmem.open(neo4j_uri, mem.name) as direct:
                direct.erase()


@contextmanager
def answering(reply):
    """The port of a server that gives one caller `reply`, and is then gone."""

    def answer():
        with listener, listener.accept()[0] as caller:
            caller.recv(100)
            caller.sendall(reply)

    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(30)
    port = listener.getsockname()[1]
    with ThreadPoolExecutor(1) as pool:
        pool.submit(answer)
        yield port


def failure_of(call, **arguments):
    try:
        call(**arguments)
    except graphmem.Error as error:
        return error
    return None


@pytest.mark.parametrize(
    ("message", "id_", "outcome"),
    [
        (b"GraphmemSpace", "new", graphmem.StoreUnavailable),
        (COMMIT, "new", graphmem.OutcomeUnknown),
        (ROLLBACK, "old", type(None)),
    ],
    ids=["query", "commit", "rollback"],
)
def test_calls_that_queue_behind_a_hung_one_fail_with_it(relayed, message, id_, outcome):
    relay, mem = relayed
    mem.observe(id="old", location="Hall")
    relay.hang_after = message
    with ThreadPoolExecutor(4) as pool:
        first = pool.submit(failure_of, mem.observe, id=id_, location="Hall")
        eventually(lambda: relay.hung)
        queued = [pool.submit(failure_of, mem.observe, location="Hall") for _ in range(3)]
        assert type(first.result()) is outcome
        noticed = time.monotonic()
        assert [type(call.result()) for call in queued] == [graphmem.StoreUnavailable] * 3
        assert time.monotonic() - noticed < engine.POOL_WAIT_SECONDS / 2
    relay.hung = False
    eventually(lambda: failure_of(mem.observe, id="new", location="Hall") is None)
    assert mem.frame().step_count == 2


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_browsers_port_is_told_from_a_stopped_server(scheme):
    with answering(b"HTTP") as port, pytest.raises(graphmem.StoreUnavailable, match="looks like HTTP"):
        graphmem.open(f"{scheme}://127.0.0.1:{port}")


def test_a_server_that_is_too_old_is_not_to_be_retried():
    with answering(bytes([0, 0, 4, 4])) as port:
        error = failure_of(graphmem.open, store=f"bolt://127.0.0.1:{port}")
    assert type(error) is graphmem.Error and "5.26 or later" in str(error)


@pytest.mark.parametrize(
    ("error", "kind", "said"),
    [
        (failures.ConnectionAcquisitionTimeoutError("timeout"), graphmem.StoreUnavailable, "is busy"),
        (failures.SessionExpired("gone"), graphmem.StoreUnavailable, "can't reach"),
        (failures.WriteServiceUnavailable("no leader"), graphmem.StoreUnavailable, "neo4j://"),
        (failures.BrokenRecordError("unreadable"), graphmem.Error, "unreadable"),
    ],
)
def test_only_the_drivers_passing_errors_are_to_be_retried(error, kind, said):
    ours = translated(error, "bolt://graph", "neo4j")
    assert type(ours) is kind and said in str(ours)


@on_neo4j
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_handle_works_on_both_sides_of_a_fork(mem):
    def write(stream):
        for _ in range(10):
            mem.observe(location="Hall", stream=stream)

    def write_and_close():
        write("child")
        mem.close()

    write("parent")
    child = multiprocessing.get_context("fork").Process(target=write_and_close, daemon=True)
    child.start()
    write("parent")
    child.join(60)
    assert child.exitcode == 0
    assert (mem.frame("parent").step_count, mem.frame("child").step_count) == (20, 10)


@pytest.mark.parametrize("tested_first", [False, True])
def test_no_call_fails_after_a_load_balancer_drops_idle_connections(neo4j_uri, monkeypatch, tested_first):
    monkeypatch.setattr(engine, "POOL_WAIT_SECONDS", 3)
    monkeypatch.setattr(engine, "IDLE_SECONDS", 0 if tested_first else 60)
    with Relay(neo4j_uri, PATIENCE) as relay, graphmem.open(relay.uri, f"test-{uuid.uuid4().hex}") as mem:
        with ThreadPoolExecutor(5) as pool:
            list(pool.map(lambda number: mem.space(f"{mem.name}-{number}").stats(), range(20)))
        relay.drop_connections()
        for _ in range(5):
            mem.observe(location="Hall")
        assert mem.frame().step_count == 5
        mem.erase()


def test_the_home_database_is_used_where_none_is_called_neo4j(neo4j_uri, monkeypatch):
    monkeypatch.delenv("NEO4J_DATABASE", raising=False)
    with Relay(neo4j_uri) as relay:
        relay.rewrite = b"\x82db\x85neo4j", b"\x82db\x85other"
        with graphmem.open(relay.uri, f"test-{uuid.uuid4().hex}") as mem:
            mem.observe(location="Hall")
            assert mem.frame().step_count == 1
            mem.erase()
        with pytest.raises(graphmem.InvalidInput, match="no database 'neo4j'"):
            graphmem.open(relay.uri, database="neo4j")


def test_driver_options_reach_the_driver_and_each_session_gets_the_last_bookmark(neo4j_uri):
    options = {"user_agent": "kitchen-robot/1"}
    with (
        Relay(neo4j_uri) as relay,
        graphmem.open(relay.uri, f"test-{uuid.uuid4().hex}", driver_options=options) as mem,
    ):
        assert b"kitchen-robot/1" in relay.heard
        mem.observe(location="Hall")
        relay.heard.clear()
        mem.frame()
        assert b"bookmarks" in relay.heard
        mem.erase()


@pytest.mark.parametrize(
    ("address", "options", "said"),
    [
        (None, {"driver_options": {"colour": 1}}, "colour"),
        (None, {"driver_options": "encrypted"}, "a dict"),
        (None, {"database": "absent"}, "no database 'absent'"),
        (":memory:", {"database": "neo4j"}, "bolt://"),
    ],
)
def test_a_wrong_database_or_driver_option_is_named(neo4j_uri, address, options, said):
    with pytest.raises(graphmem.InvalidInput, match=said):
        graphmem.open(address or neo4j_uri, **options)


def test_a_user_without_schema_rights_is_told_so(neo4j_uri, monkeypatch):
    """The Community edition has no roles, so its session refuses here as Enterprise's would."""

    class Refusal(failures.Forbidden):
        code, message = "Neo.ClientError.Security.Forbidden", "Schema operation is not allowed"

    def restricted(session, query, parameters, run=neo4j.Session.run):
        if query.split()[0] == "CREATE":
            raise Refusal
        return run(session, "RETURN 0" if query == queries.FORMAT else query, parameters)

    monkeypatch.setattr(neo4j.Session, "run", restricted)
    with pytest.raises(graphmem.Unauthorized, match="may not create constraints and indexes"):
        graphmem.open(neo4j_uri)

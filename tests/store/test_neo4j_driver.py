"""What the driver raises, and what graphmem makes of it."""

import multiprocessing
import socket
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from neo4j import exceptions as failures

import graphmem
from graphmem.store.neo4j import engine
from graphmem.store.neo4j.errors import translated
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

"""A buffered writer stores what `observe` would, whatever the store and the caller do meanwhile."""

import asyncio
import threading
import time
from datetime import UTC, datetime
from types import MappingProxyType

import pytest

import graphmem
from graphmem.core.handle import connection_of
from graphmem.episodic.buffering import buffer
from graphmem.episodic.buffering.schema import QueuedObservations
from tests.households import at, wandering


def intercept(monkeypatch, mem, function):
    """Has `function(send)` run in place of each batch's call to the store."""
    backend = connection_of(mem).backend
    call = backend.call

    def intercepted(operation, *rest):
        is_batch = operation.name == "observe_queued"
        return function(lambda: call(operation, *rest)) if is_batch else call(operation, *rest)

    monkeypatch.setattr(backend, "call", intercepted)


def events(mem):
    return [each.label for each in reversed(mem.timeline()) if each.label.startswith("step")]


def test_it_stores_what_observe_does_through_outages_and_lost_answers(mem, local, monkeypatch):
    faults = iter([graphmem.StoreUnavailable, graphmem.OutcomeUnknown, None] * 20)

    def flaky(send):
        if (fault := next(faults, None)) is not graphmem.StoreUnavailable:
            result = send()
        if fault:
            raise fault("down")
        return result

    monkeypatch.setattr(buffer, "FIRST_RETRY_SECONDS", 0)
    intercept(monkeypatch, mem, flaky)
    log = [*wandering(40), {"time": at(days=9), "text": "Done"}]
    with mem.buffered(capacity=15) as writer:
        for observation in log:
            writer.observe(**observation)
    local.observe_many(log)
    assert (mem.timeline(), mem.episodes.list_all()) == (local.timeline(), local.episodes.list_all())
    assert [note.id for note in mem.notes.list_all()] == [note.id for note in local.notes.list_all()]
    assert mem.check().ok


def test_it_keeps_the_arguments_and_the_time_of_the_call(local):
    lamp, before = {"label": "Lamp", "state": "on"}, datetime.now(UTC)
    with local.buffered() as writer:
        writer.observe(id="a", entities=[lamp], properties=MappingProxyType({"n": 1}))
        writer.observe(id="b", entities=[lamp], actor=None)
        called = datetime.now(UTC)
        lamp["state"] = "off"
        writer.flush()
        assert before <= local.frame().start_time <= local.frame().end_time <= called
        writer.observe(id="b", entities=[lamp | {"state": "on"}])
    assert (local.frame().step_count, local.frame().entities[0].state) == (2, "on")


def test_it_commits_without_being_asked(local, monkeypatch):
    committed = threading.Event()
    intercept(monkeypatch, local, lambda send: (send(), committed.set())[0])
    with local.buffered() as writer:
        writer.observe(location="Hall")
        assert committed.wait(30)


def test_bad_observations_are_raised_with_their_content_and_lose_no_other(mem, monkeypatch):
    monkeypatch.setattr(buffer, "LINGER_SECONDS", 60)
    mem.observe(id="taken", time=at(0), location="Hall")
    bad = {3: {"id": "taken", "location": "Shed"}, 6: {"locaton": "Shed"}}
    with mem.buffered() as writer:
        for n in range(9):
            writer.observe(**bad.get(n, {"time": at(n), "events": [f"step {n}"]}))
        with pytest.raises(graphmem.InvalidInput, match=r"locaton.*Shed.*1 more") as raised:
            writer.flush()
    assert raised.value.details["observations"] == [bad[6], bad[3]]
    assert events(mem) == [f"step {n}" for n in range(9) if n not in bad]


def test_the_call_that_raises_is_queued_all_the_same(local):
    with local.buffered(capacity=1) as writer:
        writer.observe()
        with pytest.raises(graphmem.InvalidInput, match="empty"):
            writer.observe(events=["step 1"])
    assert events(local) == ["step 1"]


def test_a_full_queue_blocks_and_flush_can_time_out(local, monkeypatch):
    is_back = threading.Event()
    intercept(monkeypatch, local, lambda send: is_back.wait(30) and send())
    with local.buffered(capacity=2) as writer:
        for n in range(2):
            writer.observe(events=[f"step {n}"])
        third = threading.Thread(target=lambda: writer.observe(events=["step 2"]))
        third.start()
        time.sleep(0.05)
        with pytest.raises(TimeoutError, match="2 observations"):
            writer.flush(0)
        assert third.is_alive()
        is_back.set()
        third.join()
    assert events(local) == ["step 0", "step 1", "step 2"]


def test_a_block_that_raises_still_stores_and_then_takes_no_more(local):
    with pytest.raises(ZeroDivisionError), local.buffered() as writer:
        writer.observe(events=["step 0"])
        raise ZeroDivisionError
    assert events(local) == ["step 0"]
    for unusable in (writer, local.buffered()):
        with pytest.raises(graphmem.InvalidInput, match="inside its block"):
            unusable.observe(location="Hall")


def test_closing_the_memory_first_hands_back_what_was_not_stored(local):
    with pytest.raises(graphmem.InvalidInput, match=r"Hall.*closed"), local.buffered() as writer:
        local.close()
        writer.observe(location="Hall")


def test_tasks_keep_their_order_while_they_wait_for_room(local):
    async def main():
        async with graphmem.AsyncMemory(local).buffered(capacity=2) as writer:
            await asyncio.gather(*(writer.observe(events=[f"step {n}"]) for n in range(9)))
            await writer.flush()

    asyncio.run(main())
    assert events(local) == [f"step {n}" for n in range(9)]


@pytest.mark.parametrize("numbers", [[1], [2, 2], [-1, 0]])
def test_a_batch_must_be_numbered_in_order(numbers):
    with pytest.raises(graphmem.InvalidInput):
        QueuedObservations(writer="a" * 24, observations=[{"text": "a"}] * 2, numbers=numbers, times=[0, 0])

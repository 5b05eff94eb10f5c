import asyncio
import inspect
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import graphmem
from graphmem.core.handle import Handle


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def test_every_method_has_its_awaitable_form():
    with graphmem.open(":memory:") as sync:
        mem = graphmem.AsyncMemory(sync)
        assert inspect.signature(mem.watch).parameters == inspect.signature(sync.watch).parameters
        parts = [name for name in public(sync) if isinstance(getattr(sync, name), Handle)]
        for blocking, awaitable in [(sync, mem), *((getattr(sync, p), getattr(mem, p)) for p in parts)]:
            assert public(awaitable) == public(blocking) | {"sync"}
            for name in public(blocking) - {"space", "watch", "buffered"}:
                if inspect.ismethod(method := getattr(blocking, name)):
                    assert inspect.iscoroutinefunction(getattr(awaitable, name))
                    assert inspect.signature(getattr(awaitable, name)) == inspect.signature(method)


def test_it_gives_the_same_results_and_errors(store, mem):
    async def main():
        async with graphmem.open_async(store, mem.name) as other:
            await asyncio.gather(
                *(other.observe(stream=f"s{n}", location="Hall", entities=["Mug"]) for n in range(8))
            )
            episode = await other.freeze("s3")
            assert await other.episodes.list_all() == [episode]
            assert (await other.context("Mug", lessons_from=other.space(mem.name))).lessons == []
            with pytest.raises(graphmem.NotFound):
                await other.where("Unicorn")
            # The blocking form works inside a running loop too.
            assert await other.recall("Mug") == mem.recall("Mug")

    asyncio.run(main())


def test_the_event_loop_runs_while_a_call_waits(store, mem):
    loop_ran = threading.Event()

    def waiting_for_the_loop():
        assert loop_ran.wait(60)
        yield {"location": "Hall"}

    async def main():
        other = await graphmem.open_async(store, mem.name)
        call = asyncio.create_task(other.observe_many(waiting_for_the_loop()))
        await asyncio.sleep(0.01)
        loop_ran.set()
        assert (await call).observed == 1
        await other.close()

    asyncio.run(main())


def test_one_handle_serves_many_threads(mem):
    def work(n):
        mem.observe(stream=f"s{n % 4}", location="Hall", entities=[f"thing {n}"], events=["look"])
        return mem.where(f"thing {n}").last.location, bool(mem.recall(f"thing {n}").nodes)

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(work, range(32))) == {("Hall", True)}
    assert mem.check().ok

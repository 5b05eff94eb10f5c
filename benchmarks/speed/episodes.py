"""graphmem's own calls on a space of episodes. Each read follows a write."""

from itertools import islice
from time import perf_counter

from benchmarks.speed import workload
from benchmarks.speed.measuring import (
    CALLS,
    WARM_UP,
    Figures,
    Stopwatch,
    Turns,
    peak_megabytes,
    turns,
    values,
)
from benchmarks.speed.sites import Site, upcoming


def load(site: Site, size: int) -> Figures:
    site.empty()
    with site.open() as mem:
        mem.observe_many(islice(workload.observations(), size + 1))
        stats = mem.stats()
    return values(
        {
            "load, peak MB": peak_megabytes(),
            "edges an episode": sum(stats.edges.values()) / stats.nodes["episode"],
        }
    )


def calls(site: Site) -> Turns:
    watch, of_hub = Stopwatch(), Stopwatch(WARM_UP // 4)
    with site.open() as mem:
        coming = upcoming(mem)
        for turn in turns(coming, WARM_UP + CALLS):
            for seen in turn:
                with watch("observe"):
                    mem.observe(**seen)
                with watch("recall"):
                    found = mem.recall(**workload.cue(seen)).episodes
                assert found, "an empty answer would be timed as a fast one"
            yield
        start = perf_counter()
        mem.where(workload.labels(seen)[0])
        once = {"first where, seconds": perf_counter() - start}
        for turn in turns(coming, WARM_UP + CALLS):
            for seen in turn:
                thing = workload.labels(seen)[0]
                mem.observe(**seen)
                with watch("where"):
                    mem.where(thing)
                with watch("predict"):
                    mem.predict()
                with watch("timeline"):
                    mem.timeline(thing, limit=10)
            yield
        for turn in turns(coming, WARM_UP):
            for seen in turn:
                mem.observe(**seen)
                with of_hub("recall of the hub alone"):
                    assert mem.recall(location=workload.HUB).episodes
                frame = mem.frame()
                with of_hub("recall by frame"):
                    assert mem.recall(frame).episodes
            yield
    return watch.figures() | of_hub.figures() | values(once | {"calls, peak MB": peak_megabytes()})


def whole_history(site: Site) -> Figures:
    """The calls that read all of a space, once its indexes are loaded."""
    seconds = {}
    with site.open() as mem:
        today = mem.timeline(limit=1)[0].time.date()
        for name, call in (
            ("growth", mem.growth),
            ("unusual", lambda: mem.unusual(today)),
            ("check", mem.check),
        ):
            start = perf_counter()
            call()
            seconds[f"{name}, seconds"] = perf_counter() - start
    return values(seconds)


def erase(site: Site) -> Figures:
    with site.open() as mem:
        start = perf_counter()
        mem.erase()
        seconds = perf_counter() - start
        assert not mem.episodes.count()
    return values({"erase, seconds": seconds})

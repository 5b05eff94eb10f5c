"""Whether what is large slows down, or drowns, what is small."""

from dataclasses import replace
from itertools import islice

from benchmarks.speed import workload
from benchmarks.speed.measuring import CALLS, WARM_UP, Figures, Stopwatch, values
from benchmarks.speed.sites import Site, upcoming

TINY_EPISODES, K = 100, 10
RARE_THINGS, RARE_SIGHTINGS, APART = 20, 3, 5
IDENTICAL_FRAMES, FRAME_RATE = 10_000, 30


def tiny_space(huge: Site, elsewhere: Site) -> Figures:
    """The same tiny space in the huge one's store, whose index is loaded, and in an empty store."""
    watch, coming = Stopwatch(), workload.observations()
    history = list(islice(coming, TINY_EPISODES))
    found_counts = []
    with huge.open() as neighbour, replace(elsewhere, space="tiny").open() as alone:
        neighbour.recall(location=workload.HUB)
        spaces = {"tiny space alone": alone, "tiny space beside": neighbour.space("tiny")}
        for mem in spaces.values():
            mem.erase()
            mem.observe_many(history)
        for seen in islice(coming, WARM_UP + CALLS):
            for name, mem in spaces.items():
                mem.observe(**seen)
                with watch(name):
                    found = mem.recall(**workload.cue(seen), k=K).episodes
                found_counts.append(len(found))
        for mem in spaces.values():
            mem.erase()
    return watch.figures() | values({"tiny space, fewest results": min(found_counts)})


def rare_cue(site: Site) -> Figures:
    """A thing is seen in three of the hub's episodes. Cued with the hub, do those three come first?"""
    watch, hits = Stopwatch(1), 0
    with site.open() as mem:
        first = mem.episodes.count()
        names = [f"rarity {first + number}" for number in range(RARE_THINGS)]
        waiting, coming = names * RARE_SIGHTINGS, upcoming(mem)
        while waiting:
            visits = list(islice(coming, APART))
            for visit in [visit for visit in visits if visit["location"] == workload.HUB][:1]:
                visit["entities"].append(waiting.pop())
            mem.observe_many(visits)
        for name in names:
            mem.observe(**next(coming))
            with watch("recall of a rare thing in the hub"):
                found = mem.recall(location=workload.HUB, entities=[name]).episodes
            hits += sum(name in [item.label for item in e.entities] for e in found[:RARE_SIGHTINGS])
    return watch.figures() | values({"rare episodes ranked first": hits / (RARE_THINGS * RARE_SIGHTINGS)})


def identical_frames(site: Site) -> Figures:
    frame = next(workload.observations()) | {"events": []}
    site.empty()
    with site.open() as mem:
        mem.observe_many(frame | {"time": frame["time"] + n / FRAME_RATE} for n in range(IDENTICAL_FRAMES))
        mem.freeze()
        many = mem.stats()
        mem.erase()
        mem.observe(**frame)
        mem.freeze()
        one = mem.stats()
    site.empty()
    sizes = {"graph of identical frames": many, "graph of one frame": one}
    return values({name: sum(s.nodes.values()) + sum(s.edges.values()) for name, s in sizes.items()})

"""What HTTP adds to a recall, and a server with more spaces than its index budget holds."""

from itertools import islice

import httpx
import psutil

import graphmem
from benchmarks.speed import workload
from benchmarks.speed.measuring import CALLS, WARM_UP, Figures, Stopwatch, values
from benchmarks.speed.sites import Site, graphmem_server, upcoming

SPACES, EPISODES_A_SPACE, BUDGET_MB = 1_000, 30, 32


def over_http(site: Site) -> Figures:
    """Each side writes before it recalls, and first catches up with the other's write, untimed."""
    watch = Stopwatch()
    with (
        graphmem_server(site.store) as (url, _),
        graphmem.open(url, site.space) as client,
        httpx.Client(base_url=url) as plain,
        site.open() as mem,
    ):
        for seen in islice(upcoming(mem), WARM_UP + CALLS):
            for name, handle in (("recall in process", mem), ("recall over HTTP", client)):
                handle.observe(**seen)
                with watch(name):
                    # A server builds every part of the result, so all are read.
                    dict(handle.recall(**workload.cue(seen)))
            with watch("empty route"):
                plain.get("/healthz").raise_for_status()
    return watch.figures()


def many_spaces(site: Site) -> Figures:
    """How much a server grows by recalling in every space, with a small budget and with room for all."""
    site.empty()
    coming = workload.observations()
    cues = {}
    with site.open() as mem:
        for name in (f"home-{number}" for number in range(SPACES)):
            history = list(islice(coming, EPISODES_A_SPACE))
            mem.space(name).observe_many(history)
            cues[name] = workload.cue(history[0])
    grown = {
        "growth, MB": _growth(site, cues, BUDGET_MB),
        "growth unbounded, MB": _growth(site, cues, 100_000),
    }
    site.empty()
    return values(grown | {"budget, MB": BUDGET_MB})


def _growth(site: Site, cues: dict[str, workload.Row], budget: int) -> float:
    with graphmem_server(site.store, index_budget_mb=budget) as (url, pid), graphmem.open(url) as client:
        sizes = []
        for name, cue in cues.items():
            assert client.space(name).recall(**cue).episodes
            sizes.append(psutil.Process(pid).memory_info().rss)
    # The first recall loads the code that all of them use.
    return (max(sizes) - sizes[0]) / 1e6

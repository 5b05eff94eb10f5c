"""What must hold. A figure is named by its path, and a timing's by its path and percentile."""

from typing import Literal, NamedTuple

from benchmarks.speed.crowding import K
from benchmarks.speed.measuring import Figures

SMALL, MEDIUM, LARGE, HUGE = 1_000, 10_000, 100_000, 1_000_000
ENGINES = {"sqlite": "SQLite", "neo4j": "Neo4j"}


class Target(NamedTuple):
    """With `against`, the result is a ratio: theirs to ours if "faster", else ours to theirs."""

    what: str
    ours: str
    rule: Literal["faster", "at most", "at least"]
    bound: float
    baseline: str = ""
    against: tuple[str, ...] = ()

    def measured(self, figures: Figures) -> tuple[float, float | None, float] | None:
        """Ours, theirs and the result, or None if a figure is missing."""
        try:
            ours, *theirs = (_figure(figures, name) for name in (self.ours, *self.against))
        except KeyError:
            return None
        if not theirs:
            return ours, None, ours
        return ours, sum(theirs), sum(theirs) / ours if self.rule == "faster" else ours / sum(theirs)

    def holds(self, result: float) -> bool:
        return result <= self.bound if self.rule == "at most" else result >= self.bound


def _figure(figures: Figures, name: str) -> float:
    path, _, percentile = name.partition(":")
    return figures[path][percentile or "value"]


def _ratio(what: str, ours: str, rule: Literal["faster", "at most"], bound: float, *against: str) -> Target:
    return Target(what, ours, rule, bound, against[0], against[1:])


def _of_engine(engine: str, pagerank: int, batches: int, single: int) -> list[Target]:
    name, written = ENGINES[engine], f"{engine}/writes"
    small, medium, large = (f"{engine}/{size}" for size in (SMALL, MEDIUM, LARGE))
    # fmt: off
    return [
        _ratio(f"`recall` p50 at 100k, {name}", f"{large}/recall:p50", "faster", pagerank,
               "igraph PageRank", f"sqlite/{LARGE}/igraph PageRank:p50"),
        _ratio(f"`recall` p95 at 100k, {name}", f"{large}/recall:p95", "at most", 3,
               "itself at 10k", f"{medium}/recall:p95"),
        _ratio(f"`recall` of the hub alone, p95 at 100k, {name}", f"{large}/recall of the hub alone:p95",
               "at most", 3, "itself at 10k", f"{medium}/recall of the hub alone:p95"),
        _ratio(f"`observe_many`, µs an episode, {name}", f"{written}/observe_many, µs an episode",
               "at most", batches, "bare batches", f"{written}/bare batches, µs an episode"),
        _ratio(f"`observe` p50, {name}", f"{written}/observe:p50", "at most", single,
               "a bare transaction", f"{written}/bare transaction:p50"),
        _ratio(f"`observe` p50 at 100k, {name}", f"{large}/observe:p50", "at most", 2,
               "itself at 1k", f"{small}/observe:p50"),
        _ratio(f"open and first `recall` at 100k, {name}", f"{large}/first recall:p50", "at most", 2,
               "a bare read of the edges", f"{large}/bare read of the edges:p50"),
        *(_ratio(f"`{call}` p50 at 100k, {name}", f"{large}/{call}:p50", "at most", 2,
                 "itself at 10k", f"{medium}/{call}:p50") for call in ("where", "predict", "timeline")),
        _ratio(f"tiny space's `recall` p50 beside 100k, {name}", f"{large}/tiny space beside:p50",
               "at most", 1.2, "itself alone", f"{large}/tiny space alone:p50"),
        Target(f"tiny space's fewest results, {name}", f"{large}/tiny space, fewest results", "at least", K),
        Target(f"rare episodes ranked first in the hub, {name}", f"{large}/rare episodes ranked first",
               "at least", 1),
        _ratio(f"nodes and edges of 10,000 identical frames, {name}", f"{large}/graph of identical frames",
               "at most", 1, "one frame", f"{large}/graph of one frame"),
        *(Target(f"peak MB at 100k, {doing}, {name}", f"{large}/{part}, peak MB", "at most", 400)
          for part, doing in (("load", "loading"), ("calls", "answering"))),
    ]
    # fmt: on


_FILE, _SERVER, _NOTES = f"sqlite/{LARGE}", f"neo4j/{LARGE}", f"notes/{{}}/{MEDIUM}/{{}}:p50"
# fmt: off
TARGETS = [
    *(target for pair in zip(_of_engine("sqlite", 25, 5, 5), _of_engine("neo4j", 15, 2, 3), strict=True)
      for target in pair),
    *(Target(f"peak MB at 1M, {doing}, SQLite", f"sqlite/{HUGE}/{part}, peak MB", "at most", 2_000)
      for part, doing in (("load", "loading"), ("calls", "answering"))),
    _ratio("`recall` p95 at 100k, Neo4j", f"{_SERVER}/recall:p95", "faster", 30,
           "three hops in Cypher", f"{_SERVER}/three hops in Cypher:p95"),
    *(Target(f"top 10 {kind} at {name} that unpruned activation agrees with",
             f"sqlite/{size}/agreement of {kind}", "at least", 0.95)
      for name, size in (("100k", LARGE), ("1M", HUGE)) for kind in ("episodes", "nodes")),
    *(_ratio(f"text `recall` p50, 10k notes, {ENGINES[engine]}", _NOTES.format(engine, "recall"), "faster",
             bound, f"{peer}¹", _NOTES.format(engine, peer))
      for engine, peer, bound in (("neo4j", "Graphiti", 20), ("neo4j", "neo4j-agent-memory", 2.5),
                                  ("sqlite", "mem0", 20))),
    _ratio("`recall` p50 at 100k over HTTP", f"{_FILE}/recall over HTTP:p50", "at most", 1.3,
           "in process, plus an empty route", f"{_FILE}/recall in process:p50", f"{_FILE}/empty route:p50"),
    _ratio("MB that a server grows by in 1,000 spaces", "server/growth, MB", "at most", 1,
           "its index budget", "server/budget, MB"),
]
# fmt: on

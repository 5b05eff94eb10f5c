"""Other ways to get the same answers from the same graph."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any

import numpy as np

from benchmarks.speed import workload
from benchmarks.speed.measuring import A_TURN, CALLS, WARM_UP, Figures, Stopwatch, Turns, values
from benchmarks.speed.sites import Site
from graphmem.backends.local import LocalBackend
from graphmem.core.edge_keys import mirrored, neighbour_of, node_of, way_of
from graphmem.core.kinds import LAST_THING_CODE, NODE_CODES
from graphmem.core.operation import Scope
from graphmem.core.records import Thing
from graphmem.core.settings import Settings
from graphmem.core.values import DEFAULT_K
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.retrieval.recall.schema import DEFAULT_DECAY, DEFAULT_HOPS
from graphmem.retrieval.recall.weights import way_weights

SLOW_WARM_UP, SLOW_CALLS, COMPARED_CUES, OPENINGS = 5, 60, 200, 3

_HOP = """
WITH n, active / sqrt(COUNT { (n)--() }) AS given
MATCH (n)-[r]-(m)
WITH m AS n, sum(given * $decay * r.weight) AS received
WITH n, received / sqrt(COUNT { (n)--() }) AS active ORDER BY active DESC LIMIT 200
"""
THREE_HOPS = (
    "UNWIND $cues AS seq MATCH (n:Graphmem {space: $space, _seq: seq}) WITH n, 1.0 AS active"
    + 3 * _HOP
    + "WITH n, active WHERE n:Episode RETURN n.id, active ORDER BY active DESC LIMIT 10"
)
NEO4J_EDGES = """
MATCH (a:Graphmem)-[r]->(b) WHERE a.space = $space AND a._seq >= 0
RETURN collect(a._seq), collect(b._seq), collect(r.weight)"""
SQLITE_EDGES = "SELECT source, target, weight FROM edges"


def pagerank(site: Site) -> Turns:
    """The call that HippoRAG makes for each question. Building the graph is not timed."""
    import igraph

    watch = Stopwatch(SLOW_WARM_UP)
    with _snapshot(site) as space:
        keys, weights = space.index.edges.outgoing()
        ends = np.column_stack([node_of(keys), neighbour_of(keys)])
        graph = igraph.Graph(space.index.size, ends, edge_attrs={"weight": weights.tolist()})
        for turn in _slow_turns():
            for cue in turn:
                reset = np.zeros(space.index.size)
                reset[_seeds(space, cue)] = 1
                with watch("igraph PageRank"):
                    graph.personalized_pagerank(
                        damping=0.5, directed=False, weights="weight", reset=reset, implementation="prpack"
                    )
            yield
    return watch.figures()


def cypher_hops(site: Site) -> Turns:
    watch = Stopwatch(SLOW_WARM_UP)
    with _snapshot(site) as space, site.driver() as driver, driver.session(database="neo4j") as session:
        for turn in _slow_turns():
            for cue in turn:
                seeds = _seeds(space, cue)
                with watch("three hops in Cypher"):
                    session.run(THREE_HOPS, space=site.space, cues=seeds, decay=DEFAULT_DECAY).values()
            yield
    return watch.figures()


def _slow_turns() -> Iterator[list[workload.Row]]:
    """Fewer cues than `recall` gets, in the same turns."""
    cues = _cues(SLOW_WARM_UP + SLOW_CALLS)
    for count, ours in (SLOW_WARM_UP, WARM_UP), (SLOW_CALLS, CALLS):
        for _ in range(ours // A_TURN):
            yield list(islice(cues, count * A_TURN // ours))


def agreement(site: Site) -> Figures:
    """The share of recall's top 10 that is in the top 10 of the whole formula, as matrix products."""
    shares: dict[str, list[float]] = {"episodes": [], "nodes": []}
    with _snapshot(site) as space, site.open() as mem:
        passing, types = _passing(space), space.index.types
        kinds = {"episodes": types == NODE_CODES["episode"], "nodes": types <= LAST_THING_CODE}
        for cue in _cues(COMPARED_CUES):
            level = np.zeros(space.index.size)
            level[_seeds(space, cue)] = 1
            scores = level + sum(level := passing @ level for _ in range(DEFAULT_HOPS))
            found = mem.recall(**cue)
            for kind, is_kind in kinds.items():
                seqs = [node.seq for node in space.by_ids(item.id for item in getattr(found, kind)).values()]
                # Sums taken in another order differ in their last bits.
                tenth = np.partition(scores[is_kind], -DEFAULT_K)[-DEFAULT_K] * (1 - 1e-9)
                shares[kind].append((scores[seqs] >= tenth).sum() / DEFAULT_K)
    return values({f"agreement of {kind}": float(np.mean(share)) for kind, share in shares.items()})


def opening(site: Site) -> Figures:
    watch = Stopwatch(1)
    for cue in _cues(1 + OPENINGS):
        with watch("first recall"), site.open() as mem:
            mem.recall(**cue)
        with watch("bare read of the edges"):
            sources, _, _ = _read_neo4j(site) if site.auth else _read_sqlite(site)
        assert sources
    return watch.figures()


def _read_neo4j(site: Site) -> Any:
    with site.driver() as driver, driver.session(database="neo4j") as session:
        return session.run(NEO4J_EDGES, space=site.space).single()


def _read_sqlite(site: Site) -> Any:
    sources, targets, weights = [], [], []
    with closing(sqlite3.connect(site.store)) as db:
        for source, target, weight in db.execute(SQLITE_EDGES):
            sources.append(source)
            targets.append(target)
            weights.append(weight)
    return sources, targets, weights


def _passing(snapshot: Snapshot) -> Any:
    """The matrix of one hop."""
    from scipy.sparse import csr_array

    keys, weights = snapshot.index.edges.outgoing()
    keys, weights = np.concatenate([keys, mirrored(keys)]), np.tile(weights, 2)
    sources, targets, size = node_of(keys), neighbour_of(keys), snapshot.index.size
    strength = np.bincount(sources, weights, size)
    shares = way_weights(DEFAULT_DECAY, {})[way_of(keys)] * weights
    return csr_array(
        (shares / np.sqrt(strength[sources] * strength[targets]), (targets, sources)), (size, size)
    )


def _cues(count: int) -> Iterator[workload.Row]:
    return map(workload.cue, islice(workload.observations(), count))


def _seeds(snapshot: Snapshot, cue: workload.Row) -> list[int]:
    return [snapshot.one(name, Thing).seq for name in [cue["location"], *cue["entities"], *cue["events"]]]


@contextmanager
def _snapshot(site: Site) -> Iterator[Snapshot]:
    with closing(LocalBackend(site.store, site.auth, Settings())) as backend:
        scope = Scope(site.space, Settings())
        with backend.space(scope).reading() as snapshot:
            yield snapshot

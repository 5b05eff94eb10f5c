"""Statistics: how much the graph holds, now and over time."""

from collections import Counter, defaultdict
from datetime import datetime, timedelta
from heapq import nlargest

import numpy as np

from graphmem.core.edge_keys import type_code_of
from graphmem.core.kinds import EDGE_TYPES, NODE_CODES, EdgeType, NodeType
from graphmem.core.operation import Nothing
from graphmem.core.records import FORMAT, Header
from graphmem.core.times import to_datetime
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.graph.schema import Growth, GrowthRequest, Info, Revision, Stats

LATEST_STREAMS = 500


def info(space: Space, request: Nothing) -> Info:
    """Unlike most calls, it doesn't load the index."""
    name = space.scope.space
    header = space.store.reader(name).head() or Header(epoch="")
    return Info(space=name, format=FORMAT, timezone=header.timezone, embedder=header.embedder)


def revision(space: Space, request: Nothing) -> Revision:
    """It reads only the header, so it can be asked often."""
    head = space.store.reader(space.scope.space).head() or Header(epoch="")
    return Revision(written=f"{head.epoch}.{head.version}", rewritten=f"{head.epoch}.{head.rewrites}")


def stats(space: Space, request: Nothing) -> Stats:
    with space.reading() as snapshot:
        nodes = np.bincount(snapshot.index.types, minlength=len(NODE_CODES) + 1)
        edges = np.bincount(type_code_of(snapshot.index.edges.outgoing()[0]), minlength=len(EDGE_TYPES))
        ends = {name: stream.frame.last for name, stream in snapshot.index.streams.items() if stream.frame}
        return Stats(
            space=snapshot.name,
            format=FORMAT,
            timezone=snapshot.timezone,
            embedder=snapshot.header.embedder,
            nodes={kind: nodes.item(code) for kind, code in NODE_CODES.items()},
            edges={kind.value: edges.item(code) for code, kind in enumerate(EDGE_TYPES)},
            open_streams=sorted(ends),
            latest_streams=nlargest(LATEST_STREAMS, ends, key=ends.__getitem__),
        )


def growth(space: Space, request: GrowthRequest) -> list[Growth]:
    """One row for each period in which something was made, by the time of the observation that made it."""
    with space.reading() as snapshot:
        since, until = snapshot.period(request.since, request.until)
    made: defaultdict[int, Counter[str]] = defaultdict(Counter)
    # The store counts without the index, so other calls needn't wait for it.
    for kind, time, count in snapshot.store.census():
        if time < until:
            made[_period_start(snapshot, time, request.every)][kind] += count
    first = _period_start(snapshot, since, request.every) if request.since else since
    total: Counter[str] = Counter()
    rows = []
    for start in sorted(made):
        total += made[start]
        if start >= first:
            nodes, edges = ({kind.value: total[kind] for kind in kinds} for kinds in (NodeType, EdgeType))
            rows.append(Growth(time=snapshot.when(start), nodes=nodes, edges=edges))
    return rows


def _period_start(snapshot: Snapshot, time: int, every: str) -> int:
    local: datetime = to_datetime(time).astimezone(snapshot.zone).replace(minute=0, second=0, microsecond=0)
    if every != "hour":
        days = {"day": 0, "week": local.weekday(), "month": local.day - 1}[every]
        local = local.replace(hour=0, fold=0) - timedelta(days=days)
    return snapshot.micros(local)

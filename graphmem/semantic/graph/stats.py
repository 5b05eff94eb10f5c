"""Statistics: how much the graph holds, now and over time."""

from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from heapq import nlargest

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.edge_keys import type_code_of
from graphmem.core.errors import Error
from graphmem.core.kinds import EDGE_TYPES, NODE_CODES, EdgeType, NodeType
from graphmem.core.operation import Nothing
from graphmem.core.records import FORMAT, Header
from graphmem.core.times import EARLIEST, to_datetime, to_micros, zone_named
from graphmem.engine.store.protocol import CENSUS_PERIOD
from graphmem.engine.transactions.access import Space, refuse_unfinished_import
from graphmem.engine.transactions.census import CODE_BITS, CODES, read_census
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
    header, cells, counts = _census(space)
    zone = zone_named(header.timezone or space.scope.timezone)

    def start_of(time: int) -> int:
        local: datetime = to_datetime(time).astimezone(zone).replace(minute=0, second=0, microsecond=0)
        if request.every != "hour":
            days = {"day": 0, "week": local.weekday(), "month": local.day - 1}[request.every]
            local = local.replace(hour=0, fold=0) - timedelta(days=days)
        return to_micros(local, zone)

    if request.until is not None:
        early = (cells >> CODE_BITS) * CENSUS_PERIOD < to_micros(request.until, zone)
        cells, counts = cells[early], counts[early]
    quarters, which = np.unique(cells >> CODE_BITS, return_inverse=True)
    starts, firsts = _periods((quarters * CENSUS_PERIOD).tolist(), start_of, request.every)
    made = np.zeros((len(starts), 1 << CODE_BITS), np.int64)
    periods = np.searchsorted(firsts, np.arange(len(quarters)), "right") - 1
    np.add.at(made, (periods[which], cells & (1 << CODE_BITS) - 1), counts)
    first = EARLIEST if request.since is None else start_of(to_micros(request.since, zone))
    nodes, edges = ([(kind.value, CODES[kind]) for kind in kinds] for kinds in (NodeType, EdgeType))
    return [
        Growth(
            time=to_datetime(start, zone),
            nodes={name: totals[code] for name, code in nodes},
            edges={name: totals[code] for name, code in edges},
        )
        for start, totals in zip(starts, made.cumsum(0).tolist(), strict=True)
        if start >= first
    ]


def _census(space: Space) -> tuple[Header, Ints, Ints]:
    """It needs no index, except to count a space for the first time after an upgrade or an import."""
    head = space.store.reader(space.scope.space).head()
    if head is not None and head.census is None:
        # A store that can't be written is counted each time.
        with suppress(Error):
            space.save_indexes()
    with space.store.transaction(space.scope.space, write=False) as store:
        header = store.head() or Header(epoch="", census={})
        refuse_unfinished_import(header)
        return header, *read_census(store, header)


def _periods(times: list[int], start_of: Callable[[int], int], every: str) -> tuple[list[int], list[int]]:
    """The start of each period that holds some of the rising times, and the position of its first."""
    starts, firsts, at = [], [], 0
    # More quarters of an hour than a period can hold, however the clocks change.
    most = {"hour": 15, "day": 255, "week": 1_023, "month": 4_095}[every]
    while at < len(times):
        starts.append(start_of(times[at]))
        firsts.append(at)
        beyond = min(len(times), at + most)
        at = bisect_right(times, starts[-1], at + 1, beyond, key=start_of)
    return starts, firsts

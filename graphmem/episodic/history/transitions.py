"""Transitions: what came after an event, or after arriving somewhere, how often and how soon."""

from collections.abc import Callable, Collection, Iterable
from datetime import tzinfo
from typing import NamedTuple

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.models import Rows
from graphmem.core.time_of_day import same_hour
from graphmem.core.times import SECOND
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.sequences import Chain
from graphmem.episodic.history.schema import Ranked

MAX_RANKED = 20
HOUR_SHARPNESS = 4


class Transitions(NamedTuple):
    """Each of `things` came at its time, after something that had its start and its end."""

    things: Ints
    times: Ints
    starts: Ints
    ends: Ints

    def near_hour(self, time: int, zone: tzinfo) -> Floats:
        """Weights that favour those whose earlier part began or ended at the time of day of `time`."""
        began, ended = (same_hour(times, time, zone, HOUR_SHARPNESS) for times in (self.starts, self.ends))
        return np.maximum(began, ended)


Finder = Callable[[Chain, Chain, Collection[int]], Transitions]


def events_after_events(events: Chain, visits: Chain, earlier: Collection[int]) -> Transitions:
    return _neighbours(events, earlier)


def places_after_places(events: Chain, visits: Chain, earlier: Collection[int]) -> Transitions:
    return _neighbours(visits, earlier)


def places_after_events(events: Chain, visits: Chain, earlier: Collection[int]) -> Transitions:
    return _in_visit(events.take(_rows_of(events, earlier)), visits, 1)


def events_after_places(events: Chain, visits: Chain, earlier: Collection[int]) -> Transitions:
    return _in_visit(visits.take(_rows_of(visits, earlier)), events, 0)


def joined(parts: Iterable[Transitions]) -> Transitions:
    return Transitions(*np.concatenate([np.empty((len(Transitions._fields), 0), np.int64), *parts], axis=1))


def shares(things: Ints, weights: Floats | None = None) -> dict[int, float]:
    seqs, which = np.unique(things, return_inverse=True)
    sums = np.bincount(which, weights)
    return dict(zip(seqs.tolist(), (sums / (sums.sum() or 1)).tolist(), strict=True))


def ranked(snapshot: Snapshot, chances: dict[int, float], transitions: Transitions) -> Rows[Ranked]:
    """The likeliest of `chances`, each with its count and median delay among `transitions`."""
    order = np.lexsort((transitions.times - transitions.ends, transitions.things))
    things, delays = (
        transitions.things[order],
        np.maximum(transitions.times - transitions.ends, 0)[order] / SECOND,
    )
    best = sorted(chances, key=lambda seq: (-round(chances[seq], 12), seq))[:MAX_RANKED]
    firsts, beyonds = things.searchsorted(best).tolist(), things.searchsorted(best, side="right").tolist()
    total = sum(chances.values())
    return Rows(
        Ranked(
            label=thing.label,
            node_id=thing.id,
            count=beyond - first,
            probability=chances[seq] / total,
            seconds=_median(delays[first:beyond]),
        )
        for seq, first, beyond in zip(best, firsts, beyonds, strict=True)
        if (thing := snapshot.thing(seq))
    )


def _median(ordered: Floats) -> float | None:
    size = len(ordered)
    return (ordered.item(size // 2) + ordered.item((size - 1) // 2)) / 2 if size else None


def _rows_of(chain: Chain, things: Collection[int]) -> Ints:
    wanted = list(things)
    return np.flatnonzero(chain.things == wanted[0] if len(wanted) == 1 else np.isin(chain.things, wanted))


def _neighbours(chain: Chain, earlier: Collection[int]) -> Transitions:
    rows = chain.followed(_rows_of(chain, earlier))
    return Transitions(chain.things[rows + 1], chain.times[rows + 1], chain.times[rows], chain.ends[rows])


def _in_visit(earlier: Chain, later: Chain, ahead: int) -> Transitions:
    """The first row of `later` in the visit that is so far `ahead` of each row of `earlier`."""
    rows = later.visits.searchsorted(earlier.visits + ahead)
    found = np.flatnonzero(rows < len(later.visits))
    found = found[later.visits[rows[found]] == earlier.visits[found] + ahead]
    return Transitions(
        later.things[rows[found]], later.times[rows[found]], earlier.times[found], earlier.ends[found]
    )

"""A mixture of next-event predictors, weighted by how each has lately done in the stream (Hedge).

The kernel of `next_event` suits homes whose habits follow the clock and the place. Where one event
leads to the next, as in a row of doors, Witten-Bell models of the last few events do better.
"""

from collections.abc import Sequence
from datetime import tzinfo
from typing import Any, ClassVar

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.episodes.sequences import Chain
from graphmem.index.index import Index
from graphmem.prediction import next_event
from graphmem.space.snapshot import Snapshot

ORDERS = (1, 2, 4)
# How many events the Witten-Bell models count, and on how many of the latest all predictors are scored.
COUNTED, SCORED = 4_000, 200
# A right guess adds this to the log of a predictor's weight. The kernel starts so far ahead.
RATE, KERNEL_LEAD = 0.3, 3.0
_KEPT_SCORES = 20_000

Chances = dict[int, float]


class _Scores:
    """Which predictors guessed each event. It only saves time: the history alone decides the weights."""

    kinds: ClassVar[frozenset[str]] = frozenset()
    survives_rewrites: ClassVar[bool] = False

    def __init__(self, index: Index) -> None:
        self.hits: dict[object, tuple[bool, ...]] = {}

    def put(self, records: Sequence[Any]) -> None:
        """A key names the history that its guesses were made from."""

    def drop(self, seqs: Sequence[int]) -> None:
        """As for `put`."""

    @property
    def nbytes(self) -> int:
        return 400 * len(self.hits)


def mixed(snapshot: Snapshot, events: Chain, kernel: Chances) -> Chances:
    """The chances of the event after `events`, given the kernel's."""
    logs = RATE * _hits(snapshot, events)
    logs[0] += KERNEL_LEAD
    weights = np.exp(logs - logs.max())
    weights /= weights.sum()
    seqs, models = _witten_bell(events)
    counted = dict(zip(seqs.tolist(), (weights[1:] @ models).tolist(), strict=True))
    return {seq: weights.item(0) * kernel.get(seq, 0) + counted.get(seq, 0) for seq in kernel | counted}


def _hits(snapshot: Snapshot, events: Chain) -> Floats:
    """How many of the latest events each predictor would have guessed, the kernel first."""
    known = snapshot.view(_Scores).hits
    if len(known) > _KEPT_SCORES:
        known.clear()
    size = len(events.things)
    rows = events.followed(np.arange(max(size - 1 - SCORED, 1), size)) + 1
    # A running checksum of the events that each guess may count.
    sums = np.append(0, (events.things * 1_000_003 + events.times + 31 * events.ends + events.links).cumsum())
    keys = (sums[rows + 1] - sums[np.maximum(rows - COUNTED, 0)]).tolist()
    hits = []
    for row, checksum in zip(rows.tolist(), keys, strict=True):
        if (key := (checksum, snapshot.timezone)) not in known:
            guesses = _guesses(events.take(slice(row)), snapshot.zone)
            known[key] = tuple(guess == events.things.item(row) for guess in guesses)
        hits.append(known[key])
    return np.array(hits, np.float64).reshape(-1, 1 + len(ORDERS)).sum(axis=0)  # type: ignore[no-any-return]


def _guesses(events: Chain, zone: tzinfo) -> list[int]:
    seqs, models = _witten_bell(events)
    voted, weights = next_event.votes(events, zone)
    ranks = np.bincount(seqs.searchsorted(voted), weights, len(seqs))
    return [seqs.item(ranks.argmax()), *seqs[models.argmax(axis=1)].tolist()]


def _witten_bell(events: Chain) -> tuple[Ints, Floats]:
    """The events, and a row of their chances for each of `ORDERS`.

    Each order leans on the one below it by as much as its context has had different followers.
    """
    chain = events.take(slice(-COUNTED, None))
    seqs, things = np.unique(chain.things, return_inverse=True)
    chances, models = np.bincount(things) / len(things), []
    rows = chain.followed(np.arange(len(things)))
    for back in range(max(ORDERS)):
        rows = rows[rows >= back]
        if len(rows) and len(rows := rows[things[rows - back] == things[-1 - back]]):
            counts = np.bincount(things[rows + 1], minlength=len(seqs))
            kinds = np.count_nonzero(counts)
            chances = (counts + kinds * chances) / (len(rows) + kinds)
        models.append(chances)
    return seqs, np.array([models[order - 1] for order in ORDERS])

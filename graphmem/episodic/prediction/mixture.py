"""A mixture of next-event predictors, weighted by how each has lately done in the stream (Hedge).

The kernel of `next_event` suits homes whose habits follow the clock and the place. Where one event
leads to the next, as in a row of doors, Witten-Bell models of the last few events do better.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from graphmem.core.arrays import Floats
from graphmem.engine.index.index import Index
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.sequences import Chain
from graphmem.episodic.prediction import next_event
from graphmem.episodic.prediction.moments import Moments, normalised

MAX_ORDER = 4
# How many events the Witten-Bell models count, and on how many of the latest all predictors are scored.
COUNTED, SCORED = 4_000, 100
# The share of the kernel's chances that comes from plain counts.
COUNTS_SHARE = 0.15
# The log of a predictor's weight is the sum of its Brier scores times the rate. The kernel starts ahead.
RATE, KERNEL_LEAD = 0.5, 1.0
_KEPT_SCORES = 20_000
_READ = COUNTED + MAX_ORDER


class _Scores:
    """How each predictor did on each event. It only saves time: the history alone decides the weights."""

    kinds: ClassVar[frozenset[str]] = frozenset()
    survives_rewrites: ClassVar[bool] = False

    def __init__(self, index: Index) -> None:
        self.by_zone: dict[str | None, dict[int, Floats]] = {}

    def put(self, records: Sequence[Any]) -> None:
        """A key names the history that its guesses were made from."""

    def drop(self, seqs: Sequence[int]) -> None:
        """As for `put`."""

    @property
    def nbytes(self) -> int:
        return 250 * sum(map(len, self.by_zone.values()))


def mixed(snapshot: Snapshot, events: Chain) -> dict[int, float]:
    """The chances of the event after `events`."""
    known = snapshot.view(_Scores).by_zone.setdefault(snapshot.timezone, {})
    if len(known) > _KEPT_SCORES:
        known.clear()
    chain = events.take(slice(-_READ - SCORED, None))
    last = len(chain.things) - 1
    rows = chain.followed(np.arange(max(last - SCORED, 0), last))
    # A running checksum of the events that each guess may read, and of the one that came.
    sums = np.append(0, (chain.things * 1_000_003 + chain.times + 31 * chain.ends + chain.links).cumsum())
    keys = (sums[rows + 2] - sums[np.maximum(rows + 1 - _READ, 0)]).tolist()
    new = [place for place, key in enumerate(keys) if key not in known]

    moments = Moments(chain, np.append(rows[new], last))
    counted, models = _witten_bell(moments)
    kernel = (1 - COUNTS_SHARE) * next_event.votes(moments, snapshot.zone) + COUNTS_SHARE * counted
    guesses = np.stack([normalised(kernel), *models], axis=1)
    right = guesses[np.arange(len(new)), :, moments.things[rows[new] + 1]]
    # Rounded, since the last bits of a sum depend on how many events there are.
    scores = (2 * right - np.square(guesses[:-1]).sum(axis=2)).round(6)
    known.update(zip((keys[place] for place in new), scores, strict=True))

    logs = RATE * np.array([known[key] for key in keys]).reshape(-1, 1 + MAX_ORDER).sum(axis=0)
    logs[0] += KERNEL_LEAD
    chances = normalised(np.exp(logs - logs.max())) @ guesses[-1]
    return {seq: p for seq, p in zip(moments.seqs.tolist(), chances.tolist(), strict=True) if p}


def _witten_bell(moments: Moments) -> tuple[Floats, list[Floats]]:
    """Tables of chances: by plain counts of what followed the same event, and by the model of each order.

    Each order leans on the one below it by as much as its context has had different followers.
    """
    things, rows = moments.things, moments.rows
    # Pairs of a moment and an earlier row that had the same context.
    pairs = np.flatnonzero((things == things[rows, None]) & moments.is_followed)
    which, earlier = np.divmod(pairs, len(things))
    own = rows[which]
    same = (earlier < own) & (earlier > own - COUNTED)
    models, counts = [normalised(moments.counts(COUNTED).astype(np.float64))], []
    for back in range(MAX_ORDER):
        same &= (earlier >= back) & (
            things.take(earlier - back, mode="clip") == things.take(own - back, mode="clip")
        )
        counts.append(moments.tally(which[same], things[earlier[same] + 1]))
        kinds = np.maximum((counts[-1] > 0).sum(axis=1, keepdims=True), 1)
        models.append(normalised(counts[-1] + kinds * models[-1]))
    return normalised(counts[0]), models[1:]

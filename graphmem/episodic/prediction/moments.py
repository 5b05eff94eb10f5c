"""The features of each past event (its time, place and predecessors) that the predictors compare."""

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.episodic.episodes.sequences import Chain


class Moments:
    """Events are numbered from 0, as their places in `seqs`. A table has a row for each of `rows`."""

    def __init__(self, chain: Chain, rows: Ints) -> None:
        self.chain, self.rows, size = chain, rows, len(chain.things)
        # Each event's rows in order, one event after another.
        keys = np.sort(chain.things * size + np.arange(size))
        seqs, order = np.divmod(keys, size)
        is_first = np.append(True, seqs[1:] != seqs[:-1])
        self.seqs, self._keys = seqs[is_first], keys
        self.things, self.previous = np.empty(size, np.int64), np.empty(size, np.int64)
        self.things[order] = is_first.cumsum() - 1
        # The same event's row before this one, or -1.
        self.previous[order] = np.where(is_first, -1, np.append(-1, order[:-1]))
        self._until = self._places(rows)
        # The table of each event's latest row. It means nothing for one that is yet to happen.
        self.latest: Ints = order[self._until - 1]
        # The rows whose successor is known.
        self.is_followed = np.append(np.diff(chain.links) <= 1, False)

    def counts(self, span: int) -> Ints:
        """The table of how often each event is among the last `span`."""
        return self._until - self._places(np.maximum(self.rows - span, -1))

    def tally(self, moments: Ints, things: Ints, weights: Floats | None = None) -> Floats:
        """A table of sums. `moments` are places in `rows`."""
        cells, shape = (moments * len(self.seqs) + things).ravel(), (len(self.rows), len(self.seqs))
        sums = np.bincount(cells, None if weights is None else weights.ravel(), shape[0] * shape[1])
        return sums.reshape(shape).astype(np.float64)

    def _places(self, rows: Ints) -> Ints:
        places: Ints = self._keys.searchsorted(self.seqs * len(self.things) + rows[:, None], side="right")
        return places


def normalised(table: Floats) -> Floats:
    """Each row sums to 1, unless it is all zeros."""
    sums = table.sum(axis=-1, keepdims=True)
    shares: Floats = table / np.where(sums, sums, 1)
    return shares

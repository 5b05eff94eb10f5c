"""Next-event prediction: earlier moments vote, and the more one resembles the present, the more it counts.

This is kernel regression. The log of a moment's weight is the weighted sum of the similarities below.
The weights were fitted by maximum likelihood to three real homes, and then rounded.
"""

from datetime import tzinfo

import numpy as np
from numpy.typing import NDArray

from graphmem.core.arrays import Floats, Ints
from graphmem.core.time_of_day import wall_clock
from graphmem.core.times import DAY, SECOND
from graphmem.episodic.prediction.moments import Moments, normalised

# How many of a stream's latest events vote.
VOTERS = 1500

SAME_EVENT = 1.3
SAME_PLACE = 1.2
SAME_LEAD_UP = 4.5
SAME_HOUR = 1.4
OTHER_DURATION = -0.6
OTHER_PACE = -0.2
OTHER_WAIT = -0.3

HOUR_SHARPNESS = 8
# The lead-up is this many events, and each counts this much of the one after it.
LEAD_UP, FADE = 8, 0.75
# Lengths of time that differ by more than e to this power are simply different.
MAX_LOG_RATIO = 3


# Single precision halves the time that many moments take.
_Singles = NDArray[np.float32]


def votes(moments: Moments, zone: tzinfo) -> Floats:
    """The table of each event's share of the votes."""
    # A moment is a row, and a voter a column. The voters of all the moments lie in `span`.
    span = slice(max(moments.rows.item(0) - VOTERS + 1 - LEAD_UP, 0), moments.rows.item(-1) + 1)
    chain, things, own = moments.chain.take(span), moments.things[span], moments.rows[:, None] - span.start

    def unlike(micros: Ints) -> _Singles:
        lengths = _log_seconds(micros)
        ratios: _Singles = np.minimum(abs(lengths - lengths[own]), MAX_LOG_RATIO)
        return ratios

    angles = (wall_clock(chain.ends, zone) % DAY * (2 * np.pi / DAY)).astype(np.float32)
    similarity = (
        (things == things[own]) * (SAME_EVENT + OTHER_DURATION * unlike(chain.ends - chain.times))
        + np.float32(SAME_PLACE) * (chain.places == chain.places[own])
        + SAME_LEAD_UP * _same_lead_up(things, own)
        + SAME_HOUR * np.exp(HOUR_SHARPNESS * (np.cos(angles - angles[own]) - 1))
        + OTHER_PACE * unlike(chain.times - np.append(chain.times[0], chain.times[:-1]))
    )[:, :-1] + OTHER_WAIT * _other_wait(moments, span)
    voters = np.arange(len(things) - 1)
    may_vote = (voters < own) & (voters > own - VOTERS) & moments.is_followed[span][:-1]
    return normalised(moments.tally(np.arange(len(own))[:, None], things[1:], np.exp(similarity) * may_vote))


def _log_seconds(micros: Ints) -> _Singles:
    lengths: _Singles = np.log1p(np.maximum(micros, 0).astype(np.float32) / SECOND)
    return lengths


def _same_lead_up(things: Ints, own: Ints) -> _Singles:
    """From 0 to 1: how far the events of a moment's last few steps had also just happened at each row."""
    steps = np.maximum(own - np.arange(LEAD_UP), 0)
    recent, which = np.unique(things[steps], return_inverse=True)
    rows, which = np.arange(len(things), dtype=np.int32), which.reshape(steps.shape)
    latest = np.maximum.accumulate(np.where(things == recent[:, None], rows, -LEAD_UP), axis=1)
    fades = np.append(FADE ** np.arange(LEAD_UP), 0).astype(np.float32)
    traces = fades.take(rows - latest, mode="clip")
    # An event that came twice counts by the later time.
    weights = fades[:LEAD_UP] * (own - latest[which, own] == np.arange(LEAD_UP))
    shared = sum(np.minimum(traces[which[:, lag]], weights[:, lag, None]) for lag in range(LEAD_UP))
    shares: _Singles = shared / weights.sum(axis=1, keepdims=True)
    return shares


def _other_wait(moments: Moments, span: slice) -> _Singles:
    """How differently each row's successor was still under way then and is now. An open door can't open."""
    chain, successors = moments.chain, np.arange(span.start + 1, span.stop)
    previous = moments.previous[successors]
    is_known = (previous >= 0) & (successors - previous < VOTERS)
    then = _log_seconds((chain.ends[previous] - chain.times[successors - 1]) * is_known)
    now = _log_seconds(chain.ends[moments.latest] - chain.times[moments.rows, None])
    return abs(then - now.take(moments.things[successors], axis=1))

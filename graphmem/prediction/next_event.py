"""Next-event prediction: earlier moments vote, and the more one resembles the present, the more it counts.

This is kernel regression. The log of a moment's weight is the weighted sum of the similarities below.
The weights were fitted by maximum likelihood to three real homes, and then rounded.
"""

from datetime import tzinfo

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.time_of_day import same_hour
from graphmem.core.times import SECOND
from graphmem.episodes.sequences import Chain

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


def votes(events: Chain, zone: tzinfo) -> tuple[Ints, Floats]:
    """The event that followed each earlier moment, and that moment's weight."""
    chain = events.take(slice(-VOTERS, None))
    rows = chain.followed(np.arange(len(chain.things)))
    if not len(rows):
        return rows, np.empty(0)
    similarity = (
        (chain.things == chain.things[-1])
        * (SAME_EVENT + OTHER_DURATION * _unlike_last(chain.ends - chain.times))
        + SAME_PLACE * (chain.places == chain.places[-1])
        + SAME_LEAD_UP * _same_lead_up(chain.things)
        + SAME_HOUR * same_hour(chain.ends, chain.ends.item(-1), zone, HOUR_SHARPNESS)
        + OTHER_PACE * _unlike_last(np.diff(chain.times, prepend=chain.times[0]))
    )
    return chain.things[rows + 1], np.exp(similarity[rows] + OTHER_WAIT * _other_wait(chain)[rows])


def _log_seconds(micros: Ints) -> Floats:
    return np.log1p(np.maximum(micros, 0) / SECOND)


def _unlike_last(micros: Ints) -> Floats:
    lengths = _log_seconds(micros)
    ratios: Floats = np.minimum(abs(lengths - lengths[-1]), MAX_LOG_RATIO)
    return ratios


def _same_lead_up(things: Ints) -> Floats:
    """From 0 to 1: how far the events of the last few steps had also just happened at each row."""
    rows = np.arange(len(things))
    recent = np.unique(things[-LEAD_UP:])
    latest = np.maximum.accumulate(np.where(things == recent[:, None], rows, -LEAD_UP), axis=1)
    traces = np.append(FADE ** np.arange(LEAD_UP), 0).take(rows - latest, mode="clip")
    shared: Floats = np.minimum(traces, traces[:, -1:]).sum(axis=0) / traces[:, -1].sum()
    return shared


def _other_wait(chain: Chain) -> Floats:
    """How differently each row's successor was still under way then and is now. An open door can't open."""
    order = chain.things.argsort(kind="stable")
    things, ends = chain.things[order], chain.ends[order]
    end_before, end_now = np.empty_like(ends), np.empty_like(ends)
    end_before[order] = np.where(np.diff(things, prepend=-1), chain.times.min(), np.roll(ends, 1))
    end_now[order] = ends[things.searchsorted(things, side="right") - 1]
    return abs(_log_seconds(end_before[1:] - chain.times[:-1]) - _log_seconds(end_now[1:] - chain.times[-1]))

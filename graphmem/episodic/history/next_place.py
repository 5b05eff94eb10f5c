"""Next-place prediction: an entity's earlier moves from the same place vote on where it goes next."""

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.time_of_day import same_hour
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.history_pages import CUE
from graphmem.episodic.history.schema import Ranked
from graphmem.episodic.history.stays import Stays
from graphmem.episodic.history.transitions import Transitions, ranked, shares

# How many of the latest moves vote.
VOTERS = 50
# The log of a move's weight gains these if what was observed just before it is what was observed last,
# and if that was at the same time of day.
SAME_CUE = 3
SAME_HOUR = 2
HOUR_SHARPNESS = 8
# The vote counts as much as the plain frequencies once there are this many moves.
HALF_TRUSTED = 8


def next_places(snapshot: Snapshot, stays: Stays, at: int) -> list[Ranked]:
    """`seconds` is how long the entity typically stayed before such a move."""
    arrivals = stays.starts[stays.run_places >= 0]
    path, times = stays.places[arrivals], stays.times[arrivals]
    if not len(path):
        return []
    moves = np.flatnonzero((path[:-1] == path[-1]) & (path[1:] != path[-1]))
    found = Transitions(path[moves + 1], times[moves + 1], times[moves], times[moves])
    chances = shares(found.things)
    if len(chances) > 1:
        voters = arrivals[moves[-VOTERS:] + 1]
        voted = shares(stays.places[voters], _weights(snapshot, stays, voters, at))
        trust = len(moves) / (len(moves) + HALF_TRUSTED)
        chances = {seq: (1 - trust) * share + trust * voted.get(seq, 0) for seq, share in chances.items()}
    return ranked(snapshot, chances, found)


def _weights(snapshot: Snapshot, stays: Stays, arrivals: Ints, at: int) -> Floats:
    steps, track = stays.history.all, stays.track
    latest = steps.rows_before(at + 1) - 1
    rows = stays.rows[arrivals]
    before = steps.times.searchsorted(track.times[rows])
    # Of several steps at one time, find the arrival's own.
    for tied in np.flatnonzero(steps.steps[before] != track.steps[rows]).tolist():
        before[tied] = steps.row(track.times.item(rows[tied]), track.steps.item(rows[tied]))
    before = np.maximum(before - 1, 0)
    cues = stays.history.table[CUE]
    same_cue = cues[steps.steps[before]] == cues[steps.steps[latest]]
    hour = same_hour(steps.times[before], steps.times.item(latest), snapshot.zone, HOUR_SHARPNESS)
    weights: Floats = np.exp(SAME_CUE * same_cue + SAME_HOUR * hour)
    return weights

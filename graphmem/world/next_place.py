"""Next-place prediction: an entity's earlier moves from the same place vote on where it goes next."""

from bisect import bisect_left, bisect_right

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.records import Step
from graphmem.core.time_of_day import same_hour
from graphmem.episodes.step_index import StepIndex
from graphmem.space.snapshot import Snapshot
from graphmem.world.schema import Ranked
from graphmem.world.stays import Stays
from graphmem.world.transitions import Transitions, ranked, shares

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
    step_index, track = stays.step_index, stays.track
    latest = step_index.step(step_index.all.steps[bisect_right(step_index.all.times, at) - 1])
    before = [_step_before(step_index, track.times[r], track.steps[r]) for r in stays.rows[arrivals].tolist()]
    cue = _cue(latest)
    same_cue = np.array([_cue(step) == cue for step in before])
    hour = same_hour(np.array([step.time for step in before]), latest.time, snapshot.zone, HOUR_SHARPNESS)
    weights: Floats = np.exp(SAME_CUE * same_cue + SAME_HOUR * hour)
    return weights


def _step_before(step_index: StepIndex, time: int, number: int) -> Step:
    times, steps = step_index.all.times, step_index.all.steps
    row = bisect_left(steps, number, bisect_left(times, time), bisect_right(times, time))
    return step_index.step(steps[max(row - 1, 0)])


def _cue(step: Step) -> tuple[int, list[int]]:
    return step.place, step.chain or [seen.entity for seen in step.sightings]

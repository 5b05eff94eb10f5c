"""Finds the pairs of events that keep time: one follows the other after nearly the same delay.

Machines keep time and people don't, so this is what tells a mechanism from a habit.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.records import NOWHERE
from graphmem.core.times import MINUTE, SECOND
from graphmem.episodic.causes.chronicle import STEP, TIME, Chronicle

LEAST_HITS = 6
LONGEST_DELAY = 61 * MINUTE
# A machine's delays fit a window this wide, and a second more where times are whole seconds.
JITTER, DRIFT = SECOND, 0.005
# An appliance that runs until its work is done, as a kettle does, ends within this share of its run.
RUN_SPREAD, SHORTEST_RUN = 0.2, MINUTE
# Beside the window, this many widths to each side may hold only so many more delays than chance gives.
FLANK_WIDTHS, FLANK_SHARE = 3, 0.25
# The log-likelihood ratio by which a window must beat chance.
LEAST_SURPRISE = 18.0
SURROUNDINGS = 5 * MINUTE
# The search reads so many of a cause's latest occurrences, and so many of the events after each.
SAMPLED, FOLLOWERS = 500, 200


@dataclass(frozen=True)
class Peak:
    """The effect often comes between `low` and `high` microseconds after the cause."""

    cause: int
    effect: int
    low: int
    high: int


def peaks_in(chronicle: Chronicle) -> Iterator[Peak]:
    """Yields at most one peak for each cause and effect."""
    common = [seq for seq in chronicle.cells if len(chronicle.times(seq)) >= LEAST_HITS]
    cells, events = chronicle.merged(common)
    is_coarse = {seq: not (chronicle.times(seq) % SECOND).any() for seq in common}
    for cause in common:
        own = np.flatnonzero(events == cause)[-SAMPLED:]
        beyond = cells[TIME].searchsorted(cells[TIME, own] + LONGEST_DELAY, side="right")
        which, later = _ranges(own + 1, np.minimum(beyond, own + 1 + FOLLOWERS))
        is_other = (events[later] != cause) & (cells[STEP, later] != cells[STEP, own[which]])
        delays, effects = (cells[TIME, later] - cells[TIME, own[which]])[is_other], events[later][is_other]
        for effect, delay in _commonest_delays(delays, effects).items():
            width = JITTER + SECOND * (is_coarse[cause] or is_coarse[effect]) + round(DRIFT * delay)
            if peak := _peak(chronicle, cause, effect, delays[effects == effect], delay, width):
                yield peak
        for effect in _ends_of_runs(chronicle, cause):
            if peak := _run(chronicle, cause, effect):
                yield peak


def matches(chronicle: Chronicle, peak: Peak) -> Ints:
    """Returns for each occurrence of the cause the row of the effect that came in its window, or NOWHERE."""
    causes, effects = chronicle.cells[peak.cause], chronicle.cells[peak.effect]
    if not effects.size:
        return np.full(causes.shape[1], NOWHERE)
    rows = effects[TIME].searchsorted(causes[TIME] + peak.low).clip(max=effects.shape[1] - 1)
    delays = effects[TIME, rows] - causes[TIME]
    # At one time, the order of arrival decides.
    follows = (delays > 0) | (effects[STEP, rows] > causes[STEP])
    return np.where(follows & (delays >= peak.low) & (delays <= peak.high), rows, NOWHERE)


def _commonest_delays(delays: Ints, effects: Ints) -> dict[int, int]:
    """Returns for each effect the delay that stands out most from those around it, if one does."""
    # On this scale the widest window is one unit at any delay, and each effect has a stretch of its own.
    scale: Floats = np.log1p(DRIFT * delays / (JITTER + SECOND)) / DRIFT + 10_000.0 * effects
    order = scale.argsort()
    scale = scale[order]
    inside = scale.searchsorted(scale + 1, side="right") - np.arange(len(scale))
    rows = np.flatnonzero(inside >= LEAST_HITS)
    around = scale.searchsorted(scale[rows] + 21) - scale.searchsorted(scale[rows] - 20) - inside[rows]
    surprise = _surprise(inside[rows], (around + 1) / 20)
    # A loose test, which only spares `_peak` the hopeless.
    rows = rows[surprise.argsort(kind="stable")][np.sort(surprise) >= LEAST_SURPRISE / 2]
    middles = order[rows + inside[rows] // 2]
    return dict(zip(effects[middles].tolist(), delays[middles].tolist(), strict=True))


def _peak(chronicle: Chronicle, cause: int, effect: int, delays: Ints, near: int, width: int) -> Peak | None:
    """Returns the fullest window near a delay, if it beats chance and has steep sides."""
    inside = _fullest(delays[abs(delays - near) <= 2 * width], width)
    # If nearly all are at the same time, only the log's order says which came first.
    if len(inside) < LEAST_HITS or 4 * np.count_nonzero(inside) < len(inside):
        return None
    causes, effects = chronicle.times(cause)[-SAMPLED:], chronicle.times(effect)
    first, last, flank = inside.item(0), inside.item(-1), FLANK_WIDTHS * width

    def count(margin: int) -> int:
        """Counts the effects in the widened window of any cause. A burst of causes counts each once."""
        lows = effects.searchsorted(causes + first - margin)
        highs = effects.searchsorted(causes + last + margin, side="right")
        return int((highs - np.maximum(lows, np.append(0, highs[:-1]))).sum())

    # Effects per microsecond of window, from the surroundings, which may overlap.
    around = effects.searchsorted(causes + last + SURROUNDINGS) - effects.searchsorted(
        causes + first - SURROUNDINGS
    )
    by_chance = (int(around.sum()) - len(inside) + 1) / (2 * SURROUNDINGS)
    beside = count(flank) - count(0) - 2 * flank * by_chance
    # Two effects of one cause come in either order.
    ahead = int((effects.searchsorted(causes) - effects.searchsorted(causes - width)).sum())
    is_ordered = first > width or ahead - width * by_chance <= FLANK_SHARE / 4 * len(inside)
    is_surprising = _surprise(len(inside), width * by_chance) >= LEAST_SURPRISE
    if not (is_ordered and is_surprising and beside <= FLANK_SHARE * len(inside)):
        return None
    return Peak(cause, effect, max(first - width // 2, 0), last + width // 2)


def _ends_of_runs(chronicle: Chronicle, cause: int) -> list[int]:
    """Returns the change that brings an entity back to rest, if this one takes it from there."""
    event = chronicle.events[cause]
    if event.before is None or event.before != chronicle.rest(cause):
        return []
    others = (chronicle.events[seq] for seq in np.unique(chronicle.changes(cause)[1]).tolist())
    return [other.seq for other in others if (other.before, other.after) == (event.after, event.before)]


def _run(chronicle: Chronicle, cause: int, effect: int) -> Peak | None:
    """Returns the usual length of an appliance's runs, if nearly all of them have it."""
    times, events = chronicle.changes(cause)
    lengths = np.diff(times)[(events[:-1] == cause) & (events[1:] == effect)][-SAMPLED:]
    if len(lengths) < 2 * LEAST_HITS or not SHORTEST_RUN <= (usual := np.median(lengths)) <= LONGEST_DELAY:
        return None
    width = round(RUN_SPREAD * usual)
    inside = _fullest(lengths, width)
    # A timer is tighter still, and has a peak of its own.
    is_timer = 2 * len(_fullest(inside, JITTER + round(DRIFT * usual))) > len(inside)
    if is_timer or len(lengths) - len(inside) > FLANK_SHARE * len(inside):
        return None
    return Peak(cause, effect, inside.item(0) - width // 4, inside.item(-1) + width // 4)


def _fullest(delays: Ints, width: int) -> Ints:
    """Returns, in order, the most delays that one window can hold."""
    delays = np.sort(delays)
    beyond = delays.searchsorted(delays + width, side="right")
    first = int((beyond - np.arange(len(delays))).argmax()) if len(delays) else 0
    return delays[first : beyond[first]] if len(delays) else delays


def _surprise(count: Ints | int, expected: Floats | float) -> Floats:
    """Returns the Poisson log-likelihood ratio of a count that is above what chance gives, and else 0."""
    ratio = np.maximum(count / np.asarray(expected), 1)
    return np.asarray(count * np.log(ratio) - count * (1 - 1 / ratio))


def _ranges(firsts: Ints, beyonds: Ints) -> tuple[Ints, Ints]:
    """Returns every number in each of some ranges, with the range that it is from."""
    sizes = (beyonds - firsts).clip(0)
    which = np.repeat(np.arange(len(sizes)), sizes)
    return which, np.arange(sizes.sum()) + (firsts - sizes.cumsum() + sizes)[which]

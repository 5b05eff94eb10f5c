"""Finds routines: the history is cut into sessions of activity, and sessions that are alike are grouped."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import compress

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.records import NOWHERE, Recurrence
from graphmem.core.time_of_day import wall_clock
from graphmem.core.times import DAY, HOUR, MINUTE, SECOND
from graphmem.episodic.causes.chronicle import END, FLAGS, PLACE, STEP, STREAM, TIME, Chronicle
from graphmem.episodic.episodes.history_pages import HAS_EVENTS
from graphmem.episodic.history.routine_spans import ends_within

# The longest pause within something that is done in one place, and within a round of the day.
PAUSE, LONG_PAUSE = 400 * SECOND, 45 * MINUTE
LONGEST_SESSION = 4 * HOUR
# Two places are one if this share of the quieter one's sessions is matched by a crossing within a minute.
CROSSING, CROSSED_SHARE = MINUTE, 0.5
LEAST_OCCURRENCES = 3
# Groups join while their sessions are this alike on average. The time of day counts for this share.
LEAST_LIKENESS, CLOCK_SHARE = 0.5, 0.25
# A step is in at least this share of a routine's occurrences.
STEP_SHARE = 0.5
# Two steps must be together this many times as often as their rates in the day's busy hours would have it.
LEAST_LIFT, LEAST_SURPRISE = 2.0, 5.0
# A routine has a usual start if this share of its starts is this near to it.
PUNCTUAL_SHARE, PUNCTUAL = 2 / 3, 90 * MINUTE
# So many of the latest sessions are grouped, and earlier ones join the group that they are most like.
GROUPED, MOST_EVENTS, MOST_STEPS, MOST_ROUTINES = 1_500, 512, 20, 100


@dataclass
class Found:
    """A routine, and the numbers of the steps in its occurrences."""

    routine: Recurrence
    steps: Ints


def routines_in(chronicle: Chronicle, automatic: Mapping[int, Ints]) -> list[Found]:
    """Returns what is done in one place, and the longer rounds that are made at a usual time.

    `automatic` has, by event, the steps in which a mechanism caused it. Those are nobody's doing.
    """
    counts = {seq: len(chronicle.times(seq)) for seq in chronicle.cells if not _comes_to_rest(chronicle, seq)}
    common = [seq for seq, count in Counter(counts).most_common(MOST_EVENTS) if count >= LEAST_OCCURRENCES]
    cells, events = chronicle.merged(sorted(common))
    # The caller's own words for a change replace ours.
    is_told = ~np.isin(events, list(chronicle.subjects)) | (cells[FLAGS] & HAS_EVENTS == 0)
    for seq, steps in automatic.items():
        is_told &= (events != seq) | ~np.isin(cells[STEP], steps)
    cells, events = cells[:, is_told], events[is_told]
    found = list(_routines(chronicle, cells, events, _zones(cells), PAUSE))
    known = {seq for each in found for seq in each.routine.steps}
    for each in _routines(chronicle, cells, events, np.zeros_like(events), LONG_PAUSE):
        is_new = 2 * len(set(each.routine.steps) - known) >= len(each.routine.steps)
        if is_new and (whole := _round(chronicle, cells, events, each.routine)):
            found.append(whole)
            known.update(whole.routine.steps)
    return sorted(found, key=lambda each: -len(each.routine.occurrences))[:MOST_ROUTINES]


def usual_start(clock: Ints) -> int | None:
    """Returns the time of day around which most of these wall-clock times lie, or None if they scatter."""
    if len(clock) < LEAST_OCCURRENCES:
        return None
    mean = round(np.angle(np.exp(2j * np.pi * (clock % DAY) / DAY).sum()) / (2 * np.pi) * DAY)
    offsets = (clock - mean + DAY // 2) % DAY - DAY // 2
    middle = round(np.median(offsets))
    return (mean + middle) % DAY if (abs(offsets - middle) <= PUNCTUAL).mean() >= PUNCTUAL_SHARE else None


def summed_up(cells: Ints, events: Ints, sessions: list[Ints], gap: int) -> Found:
    """Returns the routine that some sessions make, without those that show too little of it."""
    shares = Counter(seq for rows in sessions for seq in dict.fromkeys(events[rows].tolist()))
    usual = [seq for seq, count in shares.most_common(MOST_STEPS) if count >= STEP_SHARE * len(sessions)]
    kept = [
        rows for rows in sessions if 2 * len(set(events[rows].tolist()) & set(usual)) > max(len(usual), 2)
    ]
    ranks: dict[int, list[float]] = {seq: [] for seq in usual}
    for rows in kept:
        order = [seq for seq in dict.fromkeys(events[rows].tolist()) if seq in ranks]
        for rank, seq in enumerate(order):
            ranks[seq].append(rank / (len(order) - 1))
    steps = sorted((seq for seq in usual if ranks[seq]), key=lambda seq: (np.mean(ranks[seq]), seq))
    ends = [int(ends_within(cells[TIME, rows], cells[END, rows], gap).max()) for rows in kept]
    occurrences = sorted(
        (cells.item(TIME, rows[0]), end, cells.item(STEP, rows[0]))
        for rows, end in zip(kept, ends, strict=True)
    )
    numbers = np.unique(cells[STEP, np.concatenate([events[:0], *kept])])
    return Found(Recurrence(steps=steps, occurrences=occurrences, gap=gap), numbers)


def _round(chronicle: Chronicle, cells: Ints, events: Ints, routine: Recurrence) -> Found | None:
    """Returns a round with every time that it was made near its usual start, or None if it has none.

    On some days it runs on into other things, and so is in a session of another group.
    """
    start = usual_start(wall_clock(np.array([each[0] for each in routine.occurrences]), chronicle.zone))
    if start is None:
        return None
    own = np.flatnonzero(np.isin(events, routine.steps))
    own = own[cells[STREAM, own].argsort(kind="stable")]
    ends = (np.diff(cells[TIME, own]) > routine.gap) | (np.diff(cells[STREAM, own]) != 0)
    runs = [rows for rows in np.split(own, np.flatnonzero(ends) + 1) if len(set(events[rows].tolist())) > 1]
    clock = wall_clock(cells[TIME, [rows[0] for rows in runs]], chronicle.zone)
    is_near = (clock - start + 2 * PUNCTUAL) % DAY <= 4 * PUNCTUAL
    found = summed_up(cells, events, list(compress(runs, is_near)), routine.gap)
    return found if len(found.routine.occurrences) >= LEAST_OCCURRENCES else None


def _comes_to_rest(chronicle: Chronicle, seq: int) -> bool:
    """True for a change such as a door's closing, which only ends what its opening began."""
    after = chronicle.events[seq].after
    return after is not None and after == chronicle.rest(seq)


def _zones(cells: Ints) -> Ints:
    """Returns a code for the place of each occurrence, the same for places that are used together."""
    places, which = np.unique(cells[PLACE], return_inverse=True)
    order = np.lexsort((cells[TIME], which))
    begins = (np.diff(which[order], prepend=-1) != 0) | (np.diff(cells[TIME, order], prepend=0) > PAUSE)
    sessions = np.bincount(which[order][begins], minlength=len(places))
    crosses = (np.diff(which) != 0) & (np.diff(cells[TIME]) <= CROSSING) & (np.diff(cells[STREAM]) == 0)
    pairs = np.sort(np.stack([which[:-1][crosses], which[1:][crosses]]), axis=0)
    zones = np.arange(len(places))
    for (one, other), count in Counter(map(tuple, pairs.T.tolist())).items():
        if (
            count >= CROSSED_SHARE * min(sessions[one], sessions[other])
            and NOWHERE not in places[[one, other]]
        ):
            zones[zones == zones[other]] = zones[one]
    return zones[which]


def _routines(chronicle: Chronicle, cells: Ints, events: Ints, zones: Ints, gap: int) -> Iterator[Found]:
    order = np.lexsort((cells[TIME], zones, cells[STREAM]))
    ends = np.diff(cells[TIME, order]) > gap
    ends |= (np.diff(zones[order]) != 0) | (np.diff(cells[STREAM, order]) != 0)
    sessions = [
        rows
        for rows in np.split(order, np.flatnonzero(ends) + 1)
        if len(rows) > 1
        and cells[TIME, rows[-1]] - cells[TIME, rows[0]] <= LONGEST_SESSION
        and cells[STEP, rows[-1]] != cells[STEP, rows[0]]
        and len(set(events[rows].tolist())) > 1
    ]
    if len(sessions) < LEAST_OCCURRENCES:
        return
    sessions.sort(key=lambda rows: rows[0])
    clock = wall_clock(cells[TIME, [rows[0] for rows in sessions]], chronicle.zone)
    groups = _groups(_features([events[rows] for rows in sessions], clock))
    for group in np.flatnonzero(np.bincount(groups[groups >= 0]) >= LEAST_OCCURRENCES):
        found = summed_up(cells, events, [sessions[at] for at in np.flatnonzero(groups == group)], gap)
        if len(found.routine.occurrences) >= LEAST_OCCURRENCES and _beats_chance(chronicle, found.routine):
            yield found


def _features(sessions: list[Ints], clock: Ints) -> Floats:
    """Returns a unit vector for each session: its events, the rarer weighing more, and its time of day."""
    kinds = np.unique(np.concatenate(sessions))
    has = np.zeros((len(sessions), len(kinds)), np.float32)
    for row, events in enumerate(sessions):
        has[row, kinds.searchsorted(events)] = 1
    has *= np.log1p(len(sessions) / has.sum(axis=0))
    has /= np.linalg.norm(has, axis=1, keepdims=True)
    angles = 2 * np.pi * (clock % DAY) / DAY
    hands = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.hstack([has * np.sqrt(1 - CLOCK_SHARE), hands * np.sqrt(CLOCK_SHARE)])


def _groups(features: Floats) -> Ints:
    """Returns each session's group by average linkage, or -1."""
    latest = features[-GROUPED:]
    # Rounding makes ties break alike on every machine.
    likeness, size = (latest @ latest.T).round(6), np.ones(len(latest))
    np.fill_diagonal(likeness, -np.inf)
    groups, nearest, rows = np.arange(len(latest)), likeness.argmax(axis=1), np.arange(len(latest))
    while likeness[one := int(likeness[rows, nearest].argmax()), other := nearest[one]] >= LEAST_LIKENESS:
        joined = (size[one] * likeness[one] + size[other] * likeness[other]) / (size[one] + size[other])
        likeness[one], likeness[:, one] = joined, joined
        likeness[other], likeness[:, other] = -np.inf, -np.inf
        size[one] += size[other]
        groups[groups == other] = one
        stale = np.flatnonzero(((nearest == one) | (nearest == other)) & (size > 0))
        size[other] = 0
        nearest[stale] = likeness[stale].argmax(axis=1)
    labels = np.unique(groups)
    fits = features[:-GROUPED] @ np.stack([latest[groups == label].mean(axis=0) for label in labels]).T
    return np.append(np.where(fits.max(axis=1) >= LEAST_LIKENESS, labels[fits.argmax(axis=1)], -1), groups)


def _beats_chance(chronicle: Chronicle, routine: Recurrence) -> bool:
    """True if some step is followed by another, of another entity, far more often than by chance."""
    for one, other in zip(routine.steps, routine.steps[1:], strict=False):
        if chronicle.events[one].subject == chronicle.events[other].subject != NOWHERE:
            continue
        firsts, seconds = chronicle.times(one), chronicle.times(other)
        # Bursts count once.
        firsts, seconds = (t[np.append(True, np.diff(t) > routine.gap)] for t in (firsts, seconds))

        def near(reach: int, firsts: Ints = firsts, seconds: Ints = seconds) -> int:
            return int((seconds.searchsorted(firsts + reach) - seconds.searchsorted(firsts - reach)).sum())

        together = near(routine.gap)
        expected = max(near(DAY // 2), 1) * routine.gap / (DAY // 3)
        surprise = together * np.log(max(together / expected, 1)) - together + expected
        if together >= LEAST_LIFT * expected and surprise >= LEAST_SURPRISE:
            return True
    return False

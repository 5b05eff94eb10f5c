"""The occurrences of a routine that the caller has named, which stand in for those of an event."""

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.records import Event, Recurrence
from graphmem.core.time_of_day import wall_clock
from graphmem.core.times import DAY, HOUR
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.history.past import Past

# A new occurrence starts within this of the time of day of a learned one.
LEEWAY = HOUR


def occurrences_of(past: Past, event: Event) -> Ints:
    """Returns the starts, ends and first steps of the routine that an event names, as three rows."""
    concept = past.snapshot.thing(event.routine)
    return occurrences_until_now(past, concept.routine) if concept else np.empty((3, 0), np.int64)


def occurrences_until_now(past: Past, routine: Recurrence) -> Ints:
    """Returns the learned occurrences, and those since the last `learn`, so that "today" is no false "no"."""
    learned = pages.as_table(routine.occurrences, 3)
    # The last one may have been under way.
    is_over = learned[1] + routine.gap < routine.until
    since = min([routine.until - routine.gap, *learned[0, ~is_over].tolist()])
    later = matching_runs(past, routine, since)
    is_redone = ~is_over & (learned[0] <= later[1, -1] if later.size else False)
    found = np.concatenate([learned[:, ~is_redone], later], axis=1)
    found = found[:, found[0].argsort(kind="stable")]
    found = found[:, found[0] <= past.now]
    return found if past.stream is None else found[:, np.isin(found[2], past.all.steps)]


def matching_runs(past: Past, routine: Recurrence, since: int) -> Ints:
    """Returns the runs of a routine's events that show most of them, at a time of day that it is known at."""
    tracks = [past.steps.event(seq) for seq in routine.steps]
    parts = [track.cells[:2, track.rows_before(since) :] for track in tracks]
    times, steps = np.concatenate([np.empty((2, 0), np.int64), *parts], axis=1)
    events = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    order = np.lexsort((steps, times))
    times, steps, events = times[order], steps[order], events[order]
    usual = wall_clock(pages.as_table(routine.occurrences, 3)[0], past.snapshot.zone)
    found = []
    for run in np.split(np.arange(len(times)), np.flatnonzero(np.diff(times) > routine.gap) + 1):
        if 2 * len(set(events[run].tolist())) > max(len(parts), 2):
            apart = (usual - wall_clock(times[run[:1]], past.snapshot.zone) + LEEWAY) % DAY
            if not len(usual) or (apart <= 2 * LEEWAY).any():
                end = ends_within(times[run], past.steps.table.ends(steps[run]), routine.gap).max()
                found.append((times.item(run[0]), int(end), steps.item(run[0])))
    return pages.as_table(found, 3)


def ends_within(starts: Ints, ends: Ints, gap: int) -> Ints:
    """Returns until when each event counts for a routine. A door that is left open doesn't prolong one."""
    return np.where(ends - starts <= gap, ends, starts)

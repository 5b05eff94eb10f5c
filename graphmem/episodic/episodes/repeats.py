"""The times at which a step or a sighting was repeated, kept so that a late report can fall between two.

Repeats at an even pace are kept as their first, their last and their number, so a sensor that is polled
all day costs three numbers.
"""

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.records import Seen, Step
from graphmem.core.times import SECOND

# So many times are kept exactly. After them, and in a detector's frames, a pace may waver by JITTER.
EXACT_TIMES = 256
JITTER = SECOND // 4
# An open step is written whole by each commit, so past this many times a repeat begins a new step.
MOST_TIMES = 512


def repeat_times(holder: Step | Seen) -> Ints:
    """Every repeat, in microseconds after the step."""
    kept = np.array(holder.repeats or [], np.int64)
    if not holder.paced:
        return kept
    counts = np.ones(len(kept), np.int64)
    counts[list(holder.paced)] += list(holder.paced.values())
    ranks = counts.cumsum() - 1
    times: Ints = np.interp(np.arange(ranks[-1] + 1), ranks, kept).round().astype(np.int64)
    return times


def has_room(holder: Step | Seen) -> bool:
    return len(holder.repeats or ()) < MOST_TIMES


def note_repeat(holder: Step | Seen, after: int, scanning: bool = False) -> None:
    """Adds a repeat, `after` microseconds after the step."""
    kept = holder.repeats = holder.repeats or []
    last = len(kept) - 1
    if last > 0:
        gaps = (holder.paced or {}).get(last, 0) + 1
        expected = kept[last] + (kept[last] - kept[last - 1]) / gaps
        if abs(after - expected) <= (JITTER if scanning or len(kept) >= EXACT_TIMES else 0):
            holder.paced = holder.paced or {}
            kept[last], holder.paced[last] = after, gaps
            return
    kept.append(after)


def drop_repeats(holder: Step | Seen, until: int) -> None:
    """Keeps the repeats later than `until`, and counts them from there. The lists are made anew."""
    if not holder.repeats:
        return
    times, paced = repeat_times(holder), holder.paced or {}
    first = next((at for at, after in enumerate(holder.repeats) if after > until), len(holder.repeats))
    kept = holder.repeats[first:]
    # What is left of the run that is cut.
    rest = times[(times > until) & (times < kept[0])].tolist() if kept else []
    shift = bool(rest) - first
    moved = {at + shift: count for at, count in paced.items() if at > first}
    holder.repeats = [after - until for after in (*rest[:1], *kept)]
    holder.paced = moved | ({1: len(rest) - 1} if len(rest) > 1 else {}) or None

"""Reads the steps of a period as the occurrences of each event, entity and location."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from graphmem.core.arrays import Floats, Ints, Mask
from graphmem.core.records import Event, Step
from graphmem.core.time_of_day import wall_clock
from graphmem.core.times import DAY, LATEST, SECOND
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.history_pages import STREAM
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.sources import visit_spans
from graphmem.episodic.history.span_table import END, PLACE, START, STEP

UNKNOWN = -1
# A state or place that an entity is in for this share of the time is its rest. Coming back to it is
# no routine of its own, once that has happened so many times.
RESTING_SHARE, RESTING_TIMES = 0.8, 5
LEAST_NOVELTIES = 5


@dataclass(frozen=True)
class Routine:
    """One thing's occurrences, oldest first. `seconds` is negative where unknown.

    An entity's changes to one state are one routine. `seqs` has the event of each, and `seq` the commonest.
    """

    seq: int
    seqs: Ints
    times: Ints
    days: Ints
    hours: Floats
    seconds: Floats
    # It had not ended yet, so `seconds` is a lower bound.
    unfinished: Mask

    def on(self, first: int, last: int) -> "Routine":
        """Those from one local day to another, both included."""
        rows = slice(*self.days.searchsorted([first, last + 1]))
        columns = self.seqs, self.times, self.days, self.hours, self.seconds, self.unfinished
        return Routine(self.seq, *(column[rows] for column in columns))  # type: ignore[arg-type]


@dataclass
class _Spell:
    start: int
    end: int | None = None
    unfinished: bool = False
    event: int | None = None

    @property
    def seconds(self) -> float:
        return UNKNOWN if self.end is None else (self.end - self.start) / SECOND


_Spells = defaultdict[int, list[_Spell]]


def routines(snapshot: Snapshot, steps: list[Step], horizon: int) -> list[Routine]:
    """`steps` are in order of time. What has not ended by the last of them lasts until `horizon`."""
    spells: _Spells = defaultdict(list)
    for step in steps:
        seen = [
            s.entity for s in step.sightings if s.present and not s.gap and (s.state is None or step.timed)
        ]
        for seq in {*step.events, *seen}:
            spells[seq].append(_Spell(step.time, step.end if step.timed else None))
    spells.update(_changes(snapshot, steps, horizon))
    visits = _visits(Past(snapshot, snapshot.when(steps[-1].time)), steps) if steps else {}
    # A location that is known mostly from its sensors' firings has nothing to add to them.
    spells.update((seq, v) for seq, v in visits.items() if 2 * sum(s.end is None for s in v) <= len(v))
    return [_routine(snapshot, seq, spells[seq]) for seq in sorted(spells) if snapshot.thing(seq)]


def _changes(snapshot: Snapshot, steps: list[Step], horizon: int) -> dict[int, list[_Spell]]:
    """A change of state or of place lasts until the entity's next one."""
    spells: _Spells = defaultdict(list)
    chains: defaultdict[tuple[int, bool], list[tuple[Event, _Spell]]] = defaultdict(list)
    firsts: dict[tuple[int, str | int], int] = {}
    for step in steps:
        for event in filter(None, map(snapshot.thing, step.noticed)):
            chain = chains[event.subject, isinstance(event.after, str)]
            if chain:
                chain[-1][1].end, chain[-1][1].unfinished = step.time, False
            spell = _Spell(step.time, max(horizon, step.time), True, event.seq)
            seq = (
                event.seq
                if event.after is None
                else firsts.setdefault((event.subject, event.after), event.seq)
            )
            spells[seq].append(spell)
            chain.append((event, spell))
    rests = {seq for chain in chains.values() for seq in _returns_to_rest(chain)}
    novelties = {seq for (_, of_states), chain in chains.items() if of_states for seq in _novelties(chain)}
    return {
        seq: found
        for seq, found in spells.items()
        if seq not in novelties and (seq not in rests or len(found) < RESTING_TIMES)
    }


def _novelties(chain: list[tuple[Event, _Spell]]) -> set[int]:
    """Where most states are seen only once, as the titles of songs are, a new one is no news."""
    counts = Counter(event.after for event, _ in chain)
    once = {state for state, count in counts.items() if count == 1}
    if len(once) < max(LEAST_NOVELTIES, len(chain) / 2):
        return set()
    return {event.seq for event, _ in chain if event.after in once}


def _returns_to_rest(chain: list[tuple[Event, _Spell]]) -> set[int]:
    spent: defaultdict[str | int | None, float] = defaultdict(float)
    for event, spell in chain[:-1]:
        spent[event.after] += spell.seconds
    least = RESTING_SHARE * sum(spent.values())
    return {event.seq for event, _ in chain if spent[event.after] > least}


def _visits(past: Past, steps: list[Step]) -> _Spells:
    """The visits that began among the steps. One that still lasts ends with its stream's last observation."""
    found, spells = visit_spans(past, since=steps[0].time, until_seen=True), defaultdict(list)
    latest: dict[tuple[int, int], int] = {}
    for step in steps:
        latest[step.stream, step.place] = max(step.end, latest.get((step.stream, step.place), step.end))
    streams = past.steps.table[STREAM][found[STEP]].tolist()
    for (start, end, place), stream in zip(found.cells[[START, END, PLACE]].T.tolist(), streams, strict=True):
        lasts = end == LATEST
        spell = _Spell(
            start, latest.get((stream, place), start) if lasts else None if end == start else end, lasts
        )
        spells[place].append(spell)
    return spells


def _routine(snapshot: Snapshot, seq: int, spells: list[_Spell]) -> Routine:
    spells.sort(key=lambda spell: spell.start)
    times = np.array([spell.start for spell in spells], np.int64)
    days, micros = np.divmod(wall_clock(times, snapshot.zone), DAY)
    seconds = np.array([spell.seconds for spell in spells], np.float64)
    seqs = [seq if spell.event is None else spell.event for spell in spells]
    columns = (
        np.array(seqs),
        times,
        days,
        micros * (24 / DAY),
        seconds,
        np.array([s.unfinished for s in spells]),
    )
    return Routine(Counter(seqs).most_common(1)[0][0], *columns)

"""The columns that are derived from steps, and the pages in which a segment of episodes saves them.

Every column holds 64-bit integers; a reading is the bits of its float. A table's rows are sorted by key
and time, and dealt to buckets by their key, so that a question about one thing reads few pages.
"""

import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.columns import pack
from graphmem.core.records import NOWHERE, EpisodeRecord, Seen, Step
from graphmem.engine.transactions.segments import Built, SavedIndex
from graphmem.episodic.episodes.series import holds_only_readings, times_of

# The weight of a segment, where a step weighs 1 and so do this many readings of a series.
SEGMENT_STEPS = 4_096
READINGS_PER_STEP = 16

# The columns of the table of steps. A step ends LENGTH after its time, and is repeated for LASTS.
NUMBER, TIME, LENGTH, LASTS, STREAM, PLACE, VISIT, LINK, EPISODE, CUE, FLAGS = range(11)
EXISTS, TIMED, STATED, SERIES, HAS_EVENTS, HAS_CHAIN, CAN_THIN, ON_PATH, HAS_CAUSE = (
    1 << bit for bit in range(9)
)

# A sighting's state is the position of its text, or one of these.
NO_STATE, READING, GAP = -1, -2, -3
# A sighting's details are its count, shifted past these flags.
MEASURED, HAS_PROPERTIES, IS_ACTOR, POSITIONED, ABSENT, MOVED, QUIET = (1 << bit for bit in range(7))
COUNT_SHIFT = 7

Row = tuple[int, ...]
_FLOAT, _BITS = struct.Struct("<d").pack, struct.Struct("<q").unpack


class Table(NamedTuple):
    """Rows of (key, time, step, …), unless said otherwise."""

    name: str
    buckets: int
    width: int
    rising: tuple[int, ...] = (0, 1, 2)

    def page(self, key: int) -> str:
        return f"{self.name}{key % self.buckets}"


# By entity: …, how long it was repeated, place code, state code, reading, details.
SIGHTINGS = Table("sightings", 16, 8)
STATE_COLUMN = 5
EVENTS = Table("events", 4, 3)
# By place: …, whether something was looked for there in vain.
PLACES = Table("places", 4, 4)
# (place, 0, an entity that has been there)
OCCUPANTS = Table("occupants", 1, 3)
# (stream, link, step, event), for the events that FOLLOWED_BY joins.
CHAINS = Table("chains", 1, 4)
TRACKED = (SIGHTINGS, EVENTS, PLACES, OCCUPANTS, CHAINS)
# (entity, time, reading), and (entity, time, *the fields of `Thinned`) for what followed that reading.
READINGS = Table("readings", 64, 3, (0, 1))
THINNED = Table("thinned", 64, 7, (0, 1))
# (entity, time, the time of the next reading that was kept, the sum of those between), where that is known.
STRETCHES = Table("stretches", 64, 4, (0, 1))
OF_READINGS = (READINGS, THINNED, STRETCHES)
STEPS_PAGE = "steps"


class StepRows(NamedTuple):
    """One step's row in the table of steps, and its rows in each of `TRACKED`."""

    step: Row
    tracked: tuple[list[Row], ...]


def absent_from(place: int) -> int:
    """A sighting's place code for "gone from `place`". It is its own inverse."""
    return -2 - place


def rows_of(step: Step, episode: int, states: dict[str, int]) -> StepRows:
    """`states` gives each text its code, and gains those that it lacks."""
    number, time, chain = step.number, step.time, step.chain
    sightings = [sighting_row(step, number, seen, states) for seen in step.sightings]
    lasts = 0 if step.timed else step.end - time
    places, occupants = {step.place: 0}, list[Row]()
    for seen in step.sightings:
        if seen.until - time > lasts:
            lasts = seen.until - time
        if seen.place != NOWHERE:
            places[seen.place] = places.get(seen.place, 0) | (not seen.present)
            occupants.append((seen.place, 0, seen.entity))
    places.pop(NOWHERE, None)
    flags = EXISTS | TIMED * step.timed | STATED * step.stated | SERIES * bool(step.intervals)
    flags |= HAS_EVENTS * bool(step.events) | HAS_CHAIN * bool(chain) | ON_PATH * bool(step.leg)
    flags |= HAS_CAUSE * (step.cause != NOWHERE)
    if sightings and sightings[0][STATE_COLUMN] == READING and not step.thin and holds_only_readings(step):
        flags |= CAN_THIN
    cue = _cue(step.place, chain or [seen.entity for seen in step.sightings])
    return StepRows(
        (
            number,
            time,
            step.end - time,
            lasts,
            step.stream,
            step.place,
            step.visit,
            step.link,
            episode,
            cue,
            flags,
        ),
        (
            sightings,
            [(event, time, number) for event in {*step.events, *step.noticed}],
            [(place, time, number, searched) for place, searched in places.items()],
            occupants,
            [] if step.stated else [(step.stream, step.link, number, event) for event in chain],
        ),
    )


def are_bare(places: Ints, cues: Ints) -> Mask:
    """Returns which steps, by their places and cues, have neither an event nor a sighting."""
    distinct, which = np.unique(places, return_inverse=True)
    bare: Mask = np.array([_cue(place, []) for place in distinct.tolist()], np.int64)[which] == cues
    return bare


def _cue(place: int, things: list[int]) -> int:
    """A checksum of what a step was, as far as predicting from it cares."""
    return crc32(b"%d%r" % (place, things))


def sighting_row(step: Step, number: int, seen: Seen, states: dict[str, int]) -> Row:
    state, bits = seen.state, 0
    if state is None:
        code = GAP if seen.gap else NO_STATE
    elif isinstance(state, str):
        code = states.setdefault(state, len(states))
    else:
        code, (bits,) = READING, _BITS(_FLOAT(state))
    details = seen.count << COUNT_SHIFT | (
        seen.position is not None or seen.confidence is not None or seen.vantage is not None
    )
    if seen.properties:
        details |= HAS_PROPERTIES
    if not seen.present:
        details |= ABSENT
    elif seen.position is not None:
        details |= POSITIONED
    if seen.moved or seen.quiet:
        details |= MOVED * seen.moved | QUIET * seen.quiet
    if seen.entity == step.actor:
        details |= IS_ACTOR
    place = seen.place if seen.present else absent_from(seen.place)
    return seen.entity, step.time, number, seen.until - step.time, place, code, bits, details


def reading_tables(sightings: Iterable[tuple[Step, Seen]]) -> tuple[Ints, Ints, Ints]:
    """The rows of each table in `OF_READINGS`, in the order given."""
    entities, times, values = list[int](), list[int](), list[float]()
    thinned, stretches = list[Row](), list[Row]()
    for step, seen in sightings:
        if not isinstance(seen.state, float):
            continue
        own_times, own_values = times_of(step), seen.values or [seen.state]
        dropped = [
            (own_times[t.position], t.count, t.lowest, t.highest, t.mean, t.increase)
            for t in seen.thinned or ()
        ]
        stretches += [
            (seen.entity, *own_times[t.position : t.position + 2], _BITS(_FLOAT(t.total))[0])
            for t in seen.thinned or ()
            if t.total is not None
        ]
        if not seen.values and seen.until > step.time:
            # Of repeats that were folded, only the last one's time is known.
            own_times, own_values = [step.time, seen.until], 2 * own_values
            dropped = [(step.time, seen.count - 2, seen.state, seen.state, seen.state, 0.0)] * (
                seen.count > 2
            )
        entities += [seen.entity] * len(own_times)
        times += own_times
        values += own_values
        thinned += [(seen.entity, *row[:2], *(_BITS(_FLOAT(v))[0] for v in row[2:])) for row in dropped]
    readings = np.empty((READINGS.width, len(times)), np.int64)
    readings[0], readings[1], readings[2] = entities, times, np.array(values, np.float64).view(np.int64)
    return readings, as_table(thinned, THINNED.width), as_table(stretches, STRETCHES.width)


def as_table(rows: Sequence[Row], width: int) -> Ints:
    """Rows of Python's as a table, of which `[c]` is a column."""
    table: Ints = np.array(rows, np.int64).reshape(-1, width).T
    return table


def in_order(table: Table, cells: Ints) -> Ints:
    """By key, time and step. Readings at one time keep their order."""
    if table is OCCUPANTS:
        pairs = np.unique(cells[0] << 32 | cells[2])
        distinct: Ints = np.stack([pairs >> 32, np.zeros_like(pairs), pairs & 2**32 - 1])
        return distinct
    ordered: Ints = cells.take(cells[0].argsort(kind="stable"), axis=1)
    columns = ordered[: len(table.rising)]
    # Nearly all history arrives in order, and then no more sorting is needed.
    backwards = (np.diff(columns[1:]) < 0).any(axis=0) & (np.diff(ordered[0]) == 0)
    if backwards.any():
        ordered[:] = ordered[:, np.lexsort(columns[::-1])]
    return ordered


def _build(episodes: list[EpisodeRecord]) -> Built:
    states: dict[str, int] = {}
    steps = sorted(
        ((step.number, step, episode.seq) for episode in episodes for step in episode.steps),
        key=lambda s: s[0],
    )
    rows = [rows_of(step, episode, states) for _, step, episode in steps]
    table = as_table([each.step for each in rows], FLAGS + 1)
    pages = {STEPS_PAGE: pack(table, (NUMBER, TIME, VISIT, LINK, EPISODE))}
    for at, tracked in enumerate(TRACKED):
        cells = as_table([row for each in rows for row in each.tracked[at]], tracked.width)
        pages.update(_pages(tracked, cells, list(states)))
    sightings = ((step, seen) for _, step, _ in steps for seen in step.sightings)
    for numeric, cells in zip(OF_READINGS, reading_tables(sightings), strict=True):
        pages.update(_pages(numeric, cells, []))
    ends = table[TIME] + np.maximum(table[LENGTH], table[LASTS])
    return Built(pages, int(table[TIME].min()), int(ends.max()))


def _pages(table: Table, cells: Ints, states: list[str]) -> Iterator[tuple[str, bytes]]:
    cells = in_order(table, cells)
    buckets = cells[0] % table.buckets
    for bucket in np.unique(buckets).tolist():
        own, texts = cells.compress(buckets == bucket, axis=1), []
        if table is SIGHTINGS:
            is_text = own[STATE_COLUMN] >= 0
            codes, own[STATE_COLUMN, is_text] = np.unique(own[STATE_COLUMN, is_text], return_inverse=True)
            texts = [states[code] for code in codes.tolist()]
        yield table.page(bucket), pack(own, table.rising, texts)


def _weight(episode: EpisodeRecord) -> int:
    return sum(
        1 + len(s.intervals) * len(s.sightings) // READINGS_PER_STEP if s.intervals else 1
        for s in episode.steps
    )


SAVED_HISTORY = SavedIndex(
    "history", "episode", _weight, lambda: SEGMENT_STEPS, lambda _, nodes: _build(nodes)
)

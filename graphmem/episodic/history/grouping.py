"""The plan's last operators: grouping spans or readings by thing, place and calendar, and adding them up."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.errors import InvalidInput
from graphmem.core.times import HOUR, LATEST
from graphmem.episodic.history.calendar import Calendar
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.readings import METERS, Readings
from graphmem.episodic.history.span_table import END, NUMBER, ORIGIN, PLACE, SOURCE, START, Spans
from graphmem.episodic.history.windows import Windows

Columns = dict[str, Floats]


class Groups(NamedTuple):
    """A row for each slot of a calendar and each key that something fell in.

    NaN is a figure that isn't known.

    Every row has `count`, of what began in it, and `micros`. Readings add min, max, mean, first, last,
    increase, sum and integral.
    """

    slots: Ints
    keys: list[Any]
    columns: Columns


def keys_of(past: Past, found: Spans, by: str | None) -> tuple[Ints, list[Any]]:
    """Returns the position of each span's key, and the keys: names of places, entities, events or states.

    By "place" and "thing", the keys are codes and seqs, which tell two of one name apart.
    """
    if by in ("location", "place"):
        places, numbers = np.unique(found[PLACE], return_inverse=True)
        names: list[Any] = [place if by == "place" else past.place_name(place) for place in places.tolist()]
    elif by == "thing":
        numbers, names = found[SOURCE], [each.entity for each in found.sources]
    elif by in ("entity", "event", "state"):
        numbers = found[SOURCE]
        names = [past.snapshot.label(each.entity) if by == "entity" else each.label for each in found.sources]
    else:
        return np.zeros(len(found), np.int64), [None]
    positions: dict[Any, int] = {}
    return np.array([positions.setdefault(name, len(positions)) for name in names], np.int64)[numbers], list(
        positions
    )


def grouped(
    past: Past,
    found: Spans,
    calendar: Calendar,
    by: str | None,
    *,
    merge: bool = False,
    ongoing: bool = False,
) -> Groups:
    """Counts and times spans. With `merge`, time in which a key's spans overlap counts once.

    A span counts where it starts. With `ongoing`, it counts once in every slot that it reaches into.
    """
    if not len(found):
        return Groups(found[START], [], {"count": np.empty(0), "micros": np.empty(0)})
    codes, keys = keys_of(past, found, by)
    starts, ends, cells = found[START], found[END], calendar.cells
    rows, which = cells.pieces(starts, ends, past.spend)
    distinct, group = np.unique(calendar.slots[which] * len(keys) + codes[rows], return_inverse=True)
    lows = np.maximum(starts[rows], cells.lows[which])
    counted = lows == found[ORIGIN][rows]
    if ongoing:
        counted[:] = False
        counted[np.unique(found[NUMBER][rows] * len(distinct) + group, return_index=True)[1]] = True
    if merge:
        lows = np.maximum(lows, _reached_before(ends, codes)[rows])
    micros = np.maximum(np.minimum(ends[rows], cells.highs[which]) - lows, 0)
    columns = {"count": np.bincount(group, counted), "micros": np.bincount(group, micros)}
    return Groups(distinct // len(keys), [keys[code] for code in (distinct % len(keys)).tolist()], columns)  # type: ignore[arg-type]


def by_place(found: Spans) -> tuple[Ints, Floats, Floats]:
    """Returns the spans' places, and what `grouped` would count and time for each over all time."""
    places = np.unique(found[PLACE])
    codes = places.searchsorted(found[PLACE])
    return (
        places,
        np.bincount(codes, found.begins).astype(np.float64),
        np.bincount(codes, found.lengths).astype(np.float64),
    )


def summed_up(past: Past, sensors: Iterable[tuple[Any, Readings]], calendar: Calendar) -> Groups:
    """Gives the figures of readings, each set under its key. Those with one key must have one unit."""
    units: dict[Any, str | None] = {}
    parts, groups = list[Columns](), list[Ints]()
    for key, readings in sensors:
        if units.setdefault(key, unit := readings.meaning.unit) != unit:
            raise InvalidInput(
                f"readings in {units[key] or 'no unit'} and in {unit or 'no unit'} can't be added up"
            )
        which, columns = _in_cells(past, readings, calendar.cells)
        parts.append(columns)
        groups.append(list(units).index(key) * len(calendar.labels) + calendar.slots[which])
    if not sum(map(len, groups)):
        return Groups(np.empty(0, np.int64), [], {})
    cells = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    order = np.lexsort((cells["low"], group := np.concatenate(groups)))
    cells, (distinct, firsts) = (
        {name: c[order] for name, c in cells.items()},
        np.unique(group[order], return_index=True),
    )
    totals = {name: np.add.reduceat(cells[name], firsts) for name in _ADDED}
    own = np.where(cells["count"] > 0, np.arange(len(order)), np.nan)
    figures = {"min": np.fmin.reduceat(cells["min"], firsts), "max": np.fmax.reduceat(cells["max"], firsts)}
    for name, extreme in (("first", np.fmin), ("last", np.fmax)):
        rows = np.nan_to_num(extreme.reduceat(own, firsts), nan=-1).astype(np.int64)
        figures[name] = np.append(cells[name], np.nan)[rows]
    weight, held = totals.pop("weight"), totals.pop("held")
    mean = np.divide(totals.pop("weighted"), weight, out=figures["last"].copy(), where=weight > 0)
    # A period without a reading of its own has the one that held throughout.
    np.divide(held, totals["micros"], out=mean, where=(totals["count"] == 0) & (totals["micros"] > 0))
    figures = {name: np.where(np.isnan(column), mean, column) for name, column in figures.items()}
    keys, size = list(units), len(calendar.labels)
    return Groups(
        distinct % size, [keys[at] for at in (distinct // size).tolist()], totals | figures | {"mean": mean}
    )


def covered(known: Windows, calendar: Calendar) -> Floats:
    """Returns for each slot how much of its time lies in the known windows, in microseconds."""
    return np.bincount(calendar.slots, known.time_in(*calendar.cells), len(calendar.labels))  # type: ignore[return-value]


def known_times(past: Past, readings: Readings) -> Windows:
    """Returns when a sensor's readings held. A meter also tells of its gaps, since it counted on."""
    starts, ends = readings.starts, _ends(past, readings)
    if readings.meaning.state_class in METERS and len(starts):
        return Windows.of(starts.item(0), ends.item(-1))
    borders = np.ones(len(starts) + 1, np.bool_)
    borders[1:-1] = starts[1:] > ends[:-1]
    return Windows.covering(starts[borders[:-1]], ends[borders[1:]])


_ADDED = ("count", "micros", "held", "weighted", "weight", "increase", "sum", "integral")


def _in_cells(past: Past, readings: Readings, cells: Windows) -> tuple[Ints, Columns]:
    """Returns the cells that the readings reach into, and their figures there."""
    starts, ends, levels, meaning = readings.starts, _ends(past, readings), readings.levels, readings.meaning
    if not len(starts):
        return starts, dict.fromkeys((*_ADDED, "low", "min", "max", "first", "last"), levels)
    which = np.arange(
        cells.highs.searchsorted(starts[0], side="right"), cells.lows.searchsorted(ends[-1] + 1)
    )
    past.spend(len(which))
    lows, highs = cells.lows[which], cells.highs[which]
    firsts, beyonds = starts.searchsorted(lows), starts.searchsorted(highs)
    has_own, borders = beyonds > firsts, np.stack([firsts, beyonds], axis=1).ravel()

    def over_own(reduction: np.ufunc, column: Any, empty: float) -> Any:
        return np.where(
            has_own, reduction.reduceat(np.concatenate([column, column[:1]]), borders)[::2], empty
        )

    # The reading before a cell holds into it, and the last of its own holds beyond it.
    into = np.where(firsts > 0, np.minimum(ends[firsts - 1], highs) - lows, 0).clip(0)
    beyond = np.where(has_own, ends[beyonds - 1] - highs, 0).clip(0)
    micros = over_own(np.add, ends - starts, 0) + into - beyond
    held = (
        over_own(np.add, levels * (ends - starts), 0)
        + levels[firsts - 1] * into
        - levels[beyonds - 1] * beyond
    )
    count, unknown = over_own(np.add, readings.counts, 0), np.full(len(which), np.nan)
    total = over_own(np.add, readings.totals, 0) if meaning.is_plain else unknown
    increase = over_own(np.add, readings.rises, 0) if meaning.state_class in METERS else unknown
    is_amount, is_level = meaning.state_class == "amount", meaning.state_class in (None, "measurement")
    columns = {
        "low": lows,
        "count": count,
        "micros": micros,
        "held": held,
        "weighted": total if meaning.is_plain else held,
        "weight": count if meaning.is_plain else micros,
        "increase": increase,
        "sum": total if is_amount else increase,
        "integral": held / HOUR if is_level else unknown,
        "min": over_own(np.minimum, readings.lowest, np.nan),
        "max": over_own(np.maximum, readings.highest, np.nan),
        "first": readings.values[np.minimum(firsts, len(starts) - 1)],
        "last": readings.values[beyonds - 1],
    }
    rows = has_own if is_amount else has_own | (micros > 0)
    return which[rows], {name: column[rows].astype(np.float64) for name, column in columns.items()}


def _ends(past: Past, readings: Readings) -> Ints:
    """When each reading stopped holding. The last holds until the record's horizon."""
    ends = readings.ends
    if len(ends) and ends[-1] == LATEST:
        return np.append(ends[:-1], max(past.horizon, readings.starts.item(-1)))
    return ends


def _reached_before(ends: Ints, codes: Ints) -> Ints:
    """Returns for each span the latest end among the earlier spans of its key."""
    reached, order = np.empty_like(ends), codes.argsort(kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
        reached[rows] = np.append(-LATEST, np.maximum.accumulate(ends[rows]))[:-1]
    return reached

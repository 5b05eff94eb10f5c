"""Seeded logs of a home, and the spans and figures that a slow and obvious scan of them gives."""

import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import groupby, pairwise
from zoneinfo import ZoneInfo

ZONE = ZoneInfo("Europe/Madrid")
# The eves of both changes of clocks.
STARTS = [datetime(2025, 3, 29, 9, tzinfo=UTC), datetime(2025, 10, 25, 9, tzinfo=UTC)]
GAPS = ("unknown", "unavailable")


def home_log(seed, count=150):
    """In order of arrival: some are late by minutes, and some by hours."""
    rng, time, meter, log = random.Random(seed), STARTS[seed % 2], 100.0, []
    for _ in range(count):
        time += timedelta(seconds=rng.choice([7, 40, 300, 1500, 7000]))
        meter += rng.choice([0, 0.5, 2])
        said = rng.choices(
            [
                {
                    "entities": [
                        {
                            "label": rng.choice(["Door", "Lamp"]),
                            "state": rng.choice(["on", "on", "off", *GAPS[:1]]),
                        }
                    ]
                },
                {"entities": [{"label": "Power", "state": rng.choice([0, 3, 3, 50, 800.5, 800.5, GAPS[1]])}]},
                {"entities": [{"label": "Meter", "state": meter, "unit": "kWh"}], "stream": "meter"},
                {"location": rng.choice(["Hall", "Kitchen", "Attic"]), "stream": rng.choice(["Ana", "Bo"])},
                {
                    "events": [rng.choice(["cook", "call"])],
                    "end_time": time + timedelta(minutes=rng.choice([0, 5, 200])),
                },
            ],
            [3, 4, 2, 2, 1],
        )[0]
        log.append((time + timedelta(seconds=rng.choice([0] * 8 + [400, 9000])), {"time": time} | said))
    return [observation for _, observation in sorted(log, key=lambda pair: pair[0])]


def horizon(log):
    return max(each.get("end_time", each["time"]) for each in log)


def told(log, label):
    said = ((o["time"], s["state"]) for o in log for s in o.get("entities", ()) if s["label"] == label)
    return sorted(said, key=lambda pair: pair[0])


def runs(points):
    """(label, start, end) for each run of one label among (time, label)."""
    firsts = [next(same) for _, same in groupby(points, lambda point: point[1])]
    return [(label, start, end) for (start, label), (end, _) in pairwise([*firsts, (None, None)])]


def states(log, label):
    return [span for span in runs(told(log, label)) if span[0] not in GAPS]


def events(log, label):
    return sorted((label, o["time"], o["end_time"]) for o in log if label in o.get("events", ()))


def visits(log):
    placed = sorted((o["stream"], o["time"], o["location"]) for o in log if "location" in o)
    found = [
        span for _, own in groupby(placed, lambda row: row[0]) for span in runs([row[1:] for row in own])
    ]
    return sorted(found, key=lambda span: span[1])


def above(log, label, least, bridge):
    found = []
    for is_on, start, end in runs(
        [(t, state not in GAPS and state > least) for t, state in told(log, label)]
    ):
        if is_on and found and (start - found[-1][2]).total_seconds() < bridge:
            found[-1] = (None, found[-1][1], end)
        elif is_on:
            found.append((None, start, end))
    return found


def cut(spans, log, since, until):
    """(label, start, end, seconds) of what lies in the period."""
    last, found = horizon(log), []
    for label, start, end in spans:
        if start < until and (start >= since or (end or last) > since):
            begins, lasts = max(start, since), end is None and until > last
            ends = last if lasts else min(end or until, until)
            found.append((label, begins, None if lasts else ends, (ends - begins).total_seconds()))
    return found


def period_of(time, every):
    local = time.astimezone(ZONE).replace(minute=0, second=0)
    back = {"hour": None, "day": 0, "week": local.weekday(), "month": local.day - 1}.get(every)
    if back is not None:
        local = local.replace(hour=0, fold=0) - timedelta(days=back)
    return local.astimezone(UTC) if every else None


def key_of(time, label, by):
    local = time.astimezone(ZONE)
    return None if by is None else {"hour": local.hour, "weekday": f"{local:%A}"}.get(by, label)


def by_the_hour(start, end):
    while start < end:
        border = min(start.replace(minute=0, second=0) + timedelta(hours=1), end)
        yield start, (border - start).total_seconds()
        start = border


def resumptions(log, label):
    """The times at which a state goes on after a gap, which is no second switching."""
    found = runs(told(log, label))
    triples = zip(found, found[1:], found[2:], strict=False)
    return {after[1] for before, gap, after in triples if gap[0] in GAPS and before[0] == after[0]}


def totals(spans, log, since, until, every, by, resumed=()):
    """By period and key: [count, seconds]."""
    found = defaultdict(lambda: [0, 0.0])
    for label, start, end in spans:
        if since <= start < until and start not in resumed:
            found[period_of(start, every), key_of(start, label, by)][0] += 1
        for time, seconds in by_the_hour(max(start, since), min(end or horizon(log), until)):
            found[period_of(time, every), key_of(time, label, by)][1] += seconds
    return dict(found)


def figures(log, label, since, until, every):
    """By period: the count, min, max, mean, first, last and increase of readings. The meter never falls."""
    own, weighted, rises, previous = defaultdict(list), defaultdict(list), defaultdict(float), None
    for (start, value), (end, _) in pairwise([*told(log, label), (horizon(log), None)]):
        if value in GAPS:
            continue
        if since <= start < until:
            own[period_of(start, every)].append(value)
            if previous is not None:
                rises[period_of(start, every)] += value - previous
        for time, seconds in by_the_hour(max(start, since), min(end, until)):
            weighted[period_of(time, every)].append((value, seconds))
        previous = value
    found = {}
    for period in {*own, *weighted}:
        held = sum(seconds for _, seconds in weighted[period])
        mean = sum(value * seconds for value, seconds in weighted[period]) / held if held else own[period][-1]
        values = own[period] or [mean]
        found[period] = [
            len(own[period]),
            min(values),
            max(values),
            mean,
            values[0],
            values[-1],
            rises[period] if label == "Meter" else None,
        ]
    return found


def meter_log(seed, count=300):
    """A faulty meter's reports in order of arrival, and what it really counted.

    It resets, reads 0 for a moment, dips, and has gaps. Reports come late, twice, or by another stream.
    """
    rng, log, level, counted, calm = random.Random(seed), [], 1000.0, 0.0, 0
    for n in range(count):
        time, rise = STARTS[seed % 2] + timedelta(minutes=4 * n), rng.choice([0.5, 1.5]) * bool(n)
        fault = rng.choice(["reset", "zero", "dip", "gap", *[None] * 12]) if calm > 12 < count - n else None
        calm, counted = 0 if fault else calm + 1, counted + rise
        level = rise if fault == "reset" else level + rise
        state = {"zero": 0, "dip": level - rise - 0.001, "gap": "unavailable"}.get(fault, level)
        report = {
            "time": time,
            "stream": rng.choice(["a"] * 15 + ["b"]),
            "entities": [{"label": "Meter", "state": state, "state_class": "total_increasing"}],
        }
        log += [(n + rng.choice([0] * 15 + [1.5, 40]), report)] * rng.choice([1] * 20 + [2])
    return [report for _, report in sorted(log, key=lambda pair: pair[0])], counted

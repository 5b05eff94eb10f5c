"""Small logs to ask about, and plain scans of them that give the right answers."""

import json
import random
from collections import Counter
from datetime import UTC, date, datetime, timedelta

MONDAY = date(2026, 3, 2)
MON, TUE, WED, THU, FRI, SAT, SUN = WEEK = [MONDAY + timedelta(day) for day in range(7)]
_AT_HOME = ["sitting", "cooking", "eating", "watching TV", "cleaning", "lying down", "surfing the internet"]


def at(day, clock="00:00"):
    return datetime.fromisoformat(f"{day}T{clock}").replace(tzinfo=UTC)


def diary():
    """A week in which one activity follows another."""
    dice, rows, now = random.Random(4), [], at(MON)

    def do(activity, place, until=None):
        nonlocal now
        end = until or now + timedelta(seconds=dice.randint(600, 4000))
        rows.append({"time": now, "end_time": end, "location": place, "events": [activity]})
        now = end

    for day in WEEK:
        do("sleeping", "home", at(day, "06:00") + timedelta(seconds=dice.randint(0, 5000)))
        plan = [("grooming", "home")] * (day != SAT) + [("eating", "home")]
        plan += [("bicycling" if day in (TUE, FRI) else "walking", "outside")]
        plan += [("lab work", "school"), ("computer work", "school"), ("walking", "outside")] * (day < FRI)
        plan += [(work, "main workplace") for work in ("meeting", "computer work", "eating")] * (day < THU)
        plan += [("exercising", "gym"), ("running", "outside")] * (day in (TUE, SUN))
        for activity, place in plan:
            do(activity, place)
        while now < at(day, "21:30"):
            do(dice.choice([each for each in _AT_HOME if [each] != rows[-1]["events"]]), "home")
    do("sleeping", "home", at(SUN, "23:59"))
    return rows


def read(path):
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    for row in rows:
        row |= {key: at(*row[key].split("T")) for key in ("time", "end_time") if key in row}
    return rows


class Scan:
    """Answers by looking at every row. A name is an event, an entity's label or a place."""

    def __init__(self, rows):
        self.rows = sorted(rows, key=lambda row: row["time"])

    @staticmethod
    def things(row):
        return [each["label"] if isinstance(each, dict) else each for each in row.get("entities", [])]

    def of(self, *names, on=None, hours=(0, 24)):
        """The rows with all the names, cut to the hours of one day or of each."""
        found = []
        for row in self.rows:
            if set(names) <= {row.get("location"), *row.get("events", []), *self.things(row)}:
                start, end = row["time"], row.get("end_time", row["time"])
                for day in [on] if on else sorted({start.date(), end.date()}):
                    low, high = (at(day) + timedelta(hours=hour) for hour in hours)
                    if start < high and (end > low or start >= low):
                        found.append(
                            row | {"time": max(start, low), "end_time": min(end, high), "new": start >= low}
                        )
        return found

    def time(self, *names, **when):
        return sum((row["end_time"] - row["time"] for row in self.of(*names, **when)), timedelta())

    def starts(self, *names, **when):
        return [row["time"] for row in self.of(*names, **when) if row["new"]]

    def count(self, *names, **when):
        return len(self.starts(*names, **when))

    def days(self, *names):
        return sorted({row["time"].date() for row in self.of(*names)})

    def events(self, *names, **when):
        return list(dict.fromkeys(event for row in self.of(*names, **when) for event in row["events"]))

    def places(self, *names, **when):
        return list(dict.fromkeys(row["location"] for row in self.of(*names, **when)))

    def entities(self, *names, **when):
        return list(dict.fromkeys(name for row in self.of(*names, **when) for name in self.things(row)))

    def arrivals(self, place, on=None):
        pairs = zip(self.rows, self.rows[1:], strict=False)
        times = [row["time"] for before, row in pairs if row["location"] == place != before["location"]]
        return [time for time in times if on in (None, time.date())]

    def next_to(self, event, step):
        """The events right after it, or right before it, most common first."""
        places = [n + step for n, row in enumerate(self.rows) if event in row["events"]]
        return [name for name, _ in Counter(self.rows[n]["events"][0] for n in places).most_common()]


def check(mem, cases, now):
    """Each case is wordings, split by |, and their answer. A set's order is free, and None is a refusal."""
    faults = []
    for wordings, expected in cases:
        for question in filter(None, (" ".join(each.split()) for each in wordings.split("|"))):
            answer = mem.ask(question, now=now)
            value = answer.value
            if isinstance(expected, set):
                value = set(value) if isinstance(value, list) else {value}
            if isinstance(expected, timedelta | float) and type(value) is type(expected):
                is_right = abs(value - expected) <= abs(expected) * 1e-6
            else:
                is_right = value == expected and type(value) is type(expected)
            if answer.understood != (expected is not None) or not is_right:
                faults.append(f"{question} | {str(expected)[:60]} | {answer.text} | {answer.query or ''}")
    assert not faults, "\n".join(faults)

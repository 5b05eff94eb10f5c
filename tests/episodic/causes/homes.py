"""Small homes with known causes and routines."""

import random

from tests.households import at

BREAKFAST = ["open fridge", "boil kettle", "make toast"]


def report(time, label, state, **more):
    return {"time": time, "entities": [{"label": label, "state": state}], **more}


def lamp_home(count=20, first_day=0, *, works=True):
    """A switch turns a lamp on, and a timer turns it off after 90 s. Somebody then plays the radio."""
    rng = random.Random(first_day)
    rows = [report(at(days=first_day), label, "off") for label in ("Switch", "Lamp", "Radio")]
    for number in range(count):
        seconds = number * 30_000 + rng.uniform(100, 20_000)
        lit = seconds + rng.uniform(0.2, 0.4)
        changes = [(seconds, "Switch", "on"), (seconds + rng.uniform(200, 4_000), "Switch", "off")]
        changes += [(lit, "Lamp", "on"), (lit + 90 + rng.uniform(0, 0.05), "Lamp", "off")] * works
        changes += [
            (seconds + rng.uniform(3, 20), "Radio", "on"),
            (seconds + rng.uniform(99, 4_000), "Radio", "off"),
        ]
        rows += (report(at(seconds=s, days=first_day), label, state) for s, label, state in sorted(changes))
    return rows


def breakfasts(days):
    """Breakfast on weekdays, and a walk on every day. `at()` is a Monday morning."""
    rows = []
    for day in days:
        rng = random.Random(day)
        seconds = rng.uniform(-600, 600)
        for event in BREAKFAST * (at(days=day).weekday() < 5):
            seconds += rng.uniform(20, 200)
            thing = event.split()[1].title()
            rows.append(
                {"time": at(0, seconds, day), "location": "Kitchen", "events": [event], "entities": [thing]}
            )
        rows.append({"time": at(rng.uniform(200, 700), days=day), "location": "Park", "events": ["walk"]})
    return rows


def edges(mem):
    return {(each.cause, each.effect) for each in mem.causes()}

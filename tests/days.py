"""A small simulated household."""

from datetime import UTC, datetime, timedelta

START = datetime(2025, 3, 3, tzinfo=UTC)


def at(day=0, hour=0, minute=0, second=0):
    return START + timedelta(days=day, hours=hour, minutes=minute, seconds=second)


def doing(event, place, start, minutes=1):
    return {
        "time": start,
        "end_time": start + timedelta(minutes=minutes),
        "location": place,
        "events": [event],
    }


def routine(day):
    """A day whose times and lengths vary a little."""
    late = day * 7 % 11
    return [
        doing("get up", "Bedroom", at(day, 7, late), 2),
        doing("shower", "Bathroom", at(day, 7, 12 + late), 8 + day % 3),
        doing("take pill", "Kitchen", at(day, 8, late)),
        doing("cook", "Kitchen", at(day, 18, late), 30 + late),
        doing("take pill", "Kitchen", at(day, 21, late)),
        doing("go to bed", "Bedroom", at(day, 23, late)),
    ]


def routines(days):
    return [observation for day in range(days) for observation in routine(day)]


def labels(items):
    return [item.label for item in items]

"""Three weeks of a simulated household, as a home robot would report them. Nobody lives there."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random
from typing import Any

SEED = 7
# A Monday. The dates are fixed, so that a second run resends the same observations.
FIRST_DAY = datetime.fromisoformat("2026-03-02")
DAYS = 21
LAST_DAY = FIRST_DAY + timedelta(days=DAYS - 1)
END = LAST_DAY + timedelta(days=1)
JITTER_MINUTES = 9

CATEGORIES = {
    "appliance": ["Kettle", "Fridge", "Stove", "Toaster", "TV", "Lamp"],
    "belonging": ["Keys", "Glasses", "Mug", "Book", "Laptop", "Blue coat"],
}
_CATEGORY_OF = {label: category for category, labels in CATEGORIES.items() for label in labels}
# A device's state in use, and at rest.
_STATES = {
    "Fridge": ("open", "closed"),
    "Front door": ("open", "closed"),
    "Smoke alarm": ("ringing", "quiet"),
}


@dataclass(frozen=True)
class Activity:
    at: str
    minutes: int
    room: str
    event: str
    devices: list[str] = field(default_factory=list)
    things: list[str] = field(default_factory=list)
    # Who speaks, and what they say.
    remark: tuple[str, str] | None = None


MORNING = [
    Activity("06:50", 8, "Bedroom", "wake up", ["Lamp"], ["Glasses"]),
    Activity("07:20", 14, "Bathroom", "take a shower", ["Shower"]),
    Activity("07:55", 25, "Kitchen", "make tea", ["Kettle", "Fridge"], ["Mug"]),
]
OFFICE_DAY = [
    Activity("08:45", 4, "Hall", "leave for work", ["Front door"], ["Keys", "Blue coat"]),
    Activity("17:30", 6, "Hall", "come home", ["Front door"], ["Keys", "Blue coat"]),
]
HOME_DAY = [
    Activity("09:00", 185, "Study", "work", [], ["Laptop", "Mug", "Glasses"]),
    Activity("12:35", 35, "Kitchen", "have lunch", ["Fridge", "Toaster"], ["Mug"]),
    Activity("13:40", 200, "Study", "work", [], ["Laptop", "Glasses"]),
]
WEEKEND = [
    Activity("09:50", 95, "Garden", "water the plants", [], ["Watering can", "Mug"]),
    Activity("12:35", 35, "Kitchen", "have lunch", ["Fridge", "Toaster"], ["Mug"]),
    Activity("14:15", 120, "Living room", "read", [], ["Book", "Glasses"]),
]
EVENING = [
    Activity("18:30", 55, "Kitchen", "cook dinner", ["Stove", "Fridge"]),
    Activity("20:00", 115, "Living room", "watch TV", ["TV"], ["Glasses", "Mug"]),
    Activity("22:25", 6, "Bathroom", "brush teeth"),
    Activity("22:55", 25, "Bedroom", "go to bed", ["Lamp"], ["Book", "Glasses"]),
]
WEEK = [OFFICE_DAY, HOME_DAY, OFFICE_DAY, HOME_DAY, OFFICE_DAY, WEEKEND, WEEKEND]


def _says(at: str, room: str, actor: str, text: str) -> Activity:
    return Activity(at, 0, room, "", remark=(actor, text))


_BURNT_TOAST = [
    Activity("12:50", 1, "Kitchen", "burn the toast", [], ["Toaster"]),
    Activity("12:53", 2, "Kitchen", "alarm rings", ["Smoke alarm"]),
]
# By the number of the day. These happen at exactly their time.
ONE_OFFS = {
    1: [_says("08:10", "Kitchen", "Ana", "I like green tea in the morning, never coffee.")],
    3: _BURNT_TOAST,
    5: [_says("10:30", "Garden", "Ben", "The watering can leaks, so I left it by the shed.")],
    9: [_says("19:00", "Kitchen", "Ben", "The fridge hums at night. I will call the repair shop.")],
    12: [*_BURNT_TOAST, _says("12:57", "Kitchen", "Ana", "That toaster burns everything above setting 3.")],
    15: [_says("21:00", "Living room", "Ana", "I keep leaving my glasses on the sofa.")],
    19: [
        Activity("16:50", 20, "Garden", "lock the shed", [], ["Keys", "Blue coat"]),
        _says("16:59", "Garden", "Ben", "Did you remember to lock the shed?"),
        _says("17:00", "Garden", "Ana", "Yes, and I put the keys in my blue coat."),
        _says("17:01", "Garden", "Ben", "Then I will hang the coat in the hall."),
        Activity("17:40", 2, "Hall", "hang up the coat", [], ["Keys", "Blue coat"]),
    ],
    # The planted oddity.
    20: [Activity("03:10", 3, "Hall", "go out", ["Front door"])],
}


def observations() -> list[dict[str, Any]]:
    """The same on every call, in time order, each with an id. The last evening's frame stays open."""
    random = Random(SEED)
    rows: list[dict[str, Any]] = []
    for number in range(DAYS):
        day = FIRST_DAY + timedelta(days=number)
        for activity in [*MORNING, *WEEK[day.weekday()], *EVENING]:
            # `random()` is the one method whose sequence every Python version keeps.
            late = round(JITTER_MINUTES * (2 * random.random() - 1))
            rows += _perform(activity, day + timedelta(minutes=late))
        for activity in ONE_OFFS.get(number, []):
            rows += _perform(activity, day)
    rows.sort(key=lambda row: row["time"])
    named = [{"id": f"demo-{number}", **row} for number, row in enumerate(rows)]
    named += ({"id": f"demo-light-{number}", **row} for number, row in enumerate(_lights(rows)))
    named += ({"id": f"demo-night-{number}", **row} for number, row in enumerate(_nights(rows)))
    return sorted(named, key=lambda row: row["time"])


def _nights(rows: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Reports each night's sleep with its end, as a watch would."""
    beds, wakings = (
        [row["time"] for row in rows if row.get("events") == [e]] for e in ("go to bed", "wake up")
    )
    for bed, waking in zip(beds, wakings[1:], strict=False):
        yield {
            "time": bed + timedelta(minutes=30),
            "end_time": waking,
            "stream": "watch",
            "events": ["sleep"],
        }


def _lights(rows: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Reports a motion light in the hall and a switched one in the bathroom, to the millisecond."""
    random = Random(SEED)

    def report(label: str, state: str, time: datetime, seconds: float, spread: float = 0.2) -> dict[str, Any]:
        time += timedelta(milliseconds=round(1000 * (seconds + spread * random.random())))
        return {"time": time, "entities": [{"label": label, "state": state}]}

    for label in ("Hall motion", "Hall light", "Bathroom switch", "Bathroom light"):
        yield report(label, "off", rows[0]["time"], 1)
    # The planted oddity happens in the dark, so that the door is what stands out.
    for row in (row for row in rows if row.get("events") and row["events"] != ["go out"]):
        if row["location"] == "Hall":
            yield (came := report("Hall motion", "on", row["time"], 2, 20))
            yield report("Hall light", "on", came["time"], 0.2)
            yield (left := report("Hall motion", "off", came["time"], 20, 30))
            yield report("Hall light", "off", left["time"], 30)
        elif row["location"] == "Bathroom":
            for state, seconds, spread in (("on", 2, 20), ("off", 150, 180)):
                yield (pressed := report("Bathroom switch", state, row["time"], seconds, spread))
                yield report("Bathroom light", state, pressed["time"], 0.1)


def _perform(activity: Activity, day: datetime) -> Iterator[dict[str, Any]]:
    hours, minutes = map(int, activity.at.split(":"))
    start = day + timedelta(hours=hours, minutes=minutes)
    here = {"location": activity.room}
    if activity.remark:
        yield {"time": start, **here, "actor": activity.remark[0], "text": activity.remark[1]}
        return
    for minute in sorted({0, 1, activity.minutes}):
        entities = [_sighting(label) for label in activity.things]
        for label in activity.devices:
            in_use, at_rest = _STATES.get(label, ("on", "off"))
            lasts = 1 if in_use == "open" else activity.minutes
            entities.append(_sighting(label, state=in_use if minute < lasts else at_rest))
        events = [] if minute else [activity.event]
        yield {"time": start + timedelta(minutes=minute), **here, "entities": entities, "events": events}


def _sighting(label: str, **more: str) -> dict[str, Any]:
    return {"label": label, "category": _CATEGORY_OF.get(label), **more}

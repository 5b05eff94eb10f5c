"""Nine like days of a home, as Home Assistant, a watch and a robot would report them."""

from datetime import UTC, datetime, timedelta

FIRST = datetime(2026, 4, 1, tzinfo=UTC)
# A Thursday evening.
NOW = FIRST + timedelta(days=8, hours=20, minutes=30)
# Each thing's guid, label, category and room, and its state from each hour of the day on.
_DAILY = [
    ("light.k", "Kitchen light", None, "Kitchen", {7: "on", 8: "off"}),
    ("light.l", "Sofa lamp", None, "Living room", {18: "on", 23: "off"}),
    ("binary_sensor.f", "Front door", "door", "Hall", {8: "on", 8.1: "off", 17: "on", 17.2: "off"}),
    ("lock.f", "Front door lock", None, "Hall", {7: "unlocked", 22: "locked"}),
    ("lock.b", "Back door lock", None, "Kitchen", {0: "locked"}),
    ("binary_sensor.s", "Smoke alarm", "smoke", "Kitchen", {0: "off"}),
    ("media_player.t", "TV", "tv", "Living room", {19: "on", 19.1: "playing", 22: "off"}),
    ("person.a", "Ana", None, None, {8: "not_home", 8.5: "Work", 17: "home"}),
    ("person.b", "Ben", None, None, {9: "School", 15: "home", 20: "not_home", 21: "home"}),
]
UNDERSTOOD = [
    "How long was the TV on last week?",
    "How many times was the front door opened?",
    "Is the front door locked?",
    "Which lights are on?",
    "When did Ana leave home on Tuesday?",
    "Who is at home?",
    "How much energy did we use this week?",
    "What was the kitchen temperature on Tuesday?",
    "Did I run on Tuesday?",
    "How far did I run this week?",
    "Where are the keys?",
    "Was Ana at work on Tuesday?",
]


def reports():
    return sorted(
        (row for day in range(9) for row in _day(day) if row["time"] <= NOW), key=lambda r: r["time"]
    )


def _day(day):
    def at(hour):
        return FIRST + timedelta(days=day, hours=hour)

    def sensed(hour, guid, label, category, room, state, **fields):
        thing = {"guid": guid, "label": label, "category": category, "location": room, "state": state}
        return {"time": at(hour), "stream": "homeassistant", "entities": [thing | fields]}

    for *thing, states in _DAILY:
        yield from (sensed(hour, *thing, state) for hour, state in states.items())
    for hour in (0, 6, 12, 18, 20.5):
        yield sensed(hour, "sensor.e", "House energy", "energy", None, 900 + 12 * day + hour / 2, unit="kWh")
        yield sensed(
            hour, "sensor.o", "Oven energy", "energy", "Kitchen", 2 * (day + (hour > 12)), unit="kWh"
        )
        yield sensed(
            hour, "sensor.k", "Kitchen temperature", "temperature", "Kitchen", 18 + hour / 6, unit="°C"
        )
        yield sensed(hour, "sensor.h", "Hall temperature", "temperature", "Hall", 17, unit="°C")
    if day not in (2, 3):
        run = {
            "events": ["run"],
            "properties": {"distance": 3 + day, "weather": "rain" if day % 2 else "sun"},
        }
        yield {"time": at(6), "end_time": at(6 + (day + 2) / 10), "stream": "watch", **run}
    things = ["Keys", {"label": "Mug", "properties": {"color": "red"}}]
    yield {
        "time": at(10),
        "stream": "robot",
        "location": ("Hall", "Kitchen", "Study")[day % 3],
        "entities": things,
    }

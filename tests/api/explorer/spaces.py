"""The spaces that the explorer is tried on. All are generated, and each function fills an empty one."""

import math
from datetime import datetime, timedelta

from graphmem import demo
from graphmem.demo import robot

LONG_MESSAGE = (
    "Here is the whole plan. " + "We walk to the next hut and rest there. " * 40 + "Bring the compass."
)
RUN_START = datetime(2026, 5, 4, 14)
ROOMS = [f"Warehouse North, second floor, storage room {number} (cold side)" for number in range(1, 31)]
OBJECTS = [f"crate {number}" for number in range(1, 23)]


def house(mem):
    """Twelve days in Madrid, across the change to summer time. On the last, the door opens at 00:52 and the
    pills aren't taken.
    """
    rows, first = [], datetime(2026, 3, 20)

    def add(day, clock, place, minutes=0, **fields):
        time = datetime.fromisoformat(f"{first + timedelta(day):%F}T{clock}")
        rows.append(
            {"time": time, "end_time": time + timedelta(minutes=minutes), "location": place, **fields}
        )

    for day in range(12):
        add(day, "07:30", "Kitchen", 10 + day, events=["make tea"], entities=["Mug"])
        if day < 11:
            add(day, "09:00", "Bathroom", 2, events=["take pills"])
        add(day, "09:20", "Study", 180 + 7 * (day % 4), events=["work"], entities=["Mug"])
        add(day, "18:00", "Hall", 1, events=["open the door"])
        add(day, "23:30", "Bedroom", 20 if day == 11 else 440, events=["sleep"])
    add(11, "00:52", "Hall", 1, events=["open the door"])
    add(
        11,
        "13:00",
        "Kitchen",
        entities=[{"label": "Mug", "state": "dirty", "properties": {"serial": 2**60 + 1}}],
    )
    for hour in range(12 * 24):
        meter = {"label": "Meter", "state": round(12345.67 - 0.37 * (12 * 24 - 1 - hour), 2)}
        attic = {"label": "Attic", "state": round(11 + 6 * math.sin(hour * math.tau / 24), 1)}
        rows.append(
            {
                "time": first + timedelta(hours=hour, minutes=5),
                "stream": "sensors",
                "entities": [meter, attic],
            }
        )
    mem.observe_many(sorted(rows, key=lambda row: row["time"]))


def conversation(mem):
    """Three sittings. The turns of the second all have one time, as in an export that gives only dates."""
    for sitting, (day, pause) in enumerate([("2024-05-08", 20), ("2024-06-02", 0), ("2025-01-15", 20)]):
        start = datetime.fromisoformat(f"{day}T18:00")
        mem.observe_many(
            {
                "id": f"turn-{sitting}-{turn}",
                "time": start + timedelta(seconds=pause * turn),
                "actor": ("Ana", "Ben")[turn % 2],
                "text": LONG_MESSAGE
                if (sitting, turn) == (1, 7)
                else f"On day {turn + 1} of hike {sitting + 1} we saw a lake.",
            }
            for turn in range(16)
        )


def short_run(mem):
    """Ten minutes through thirty rooms. In the seventh are many objects, and a collision."""
    for number, room in enumerate(ROOMS):
        start = RUN_START + timedelta(seconds=20 * number)
        seen = OBJECTS if number == 6 else [f"shelf {number}"]
        events = {0: ["enter"], 9: ["collision"] * (number == 6), 18: ["leave"]}
        mem.observe_many(
            {"time": start + timedelta(seconds=second), "location": room, "entities": seen, "events": own}
            for second, own in events.items()
        )


def year(mem):
    """More episodes than can be drawn one by one."""
    places = ["Kitchen", "Garden"]
    mem.observe_many(
        {
            "time": (time := datetime(2025, 1, 1, 8) + timedelta(hours=12 * n)),
            "end_time": time + timedelta(minutes=30 + n % 90),
            "location": places[n % 2],
        }
        for n in range(730)
    )


FILLERS = {
    "demo": demo.load,
    "robot": robot.load,
    "house": house,
    "conversation": conversation,
    "run": short_run,
    "year": year,
}
ZONES = {"house": "Europe/Madrid"}

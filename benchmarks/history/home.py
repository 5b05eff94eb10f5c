"""A seeded home of 200 sensors, as a log in the form of Home Assistant's download."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

NUMERIC, BINARY = 170, 30
NUMERIC_SHARE = 0.95
START = datetime(2025, 1, 1, tzinfo=UTC)
# Ten million readings then take a year.
MEAN_SECONDS = 3.15


def rows(count: int, seed: int = 0) -> Iterator[tuple[str, float | str, datetime]]:
    """Temperatures wander, power jumps, meters rise and doors flip, at times to the millisecond."""
    rng, time = random.Random(seed), START
    values, doors = [20.0] * NUMERIC, [False] * BINARY
    for _ in range(count):
        time += timedelta(milliseconds=round(rng.expovariate(1 / MEAN_SECONDS) * 1000) + 1)
        if rng.random() >= NUMERIC_SHARE:
            door = rng.randrange(BINARY)
            doors[door] = not doors[door]
            yield f"binary_sensor.door_{door}", "on" if doors[door] else "off", time
            continue
        sensor = rng.randrange(NUMERIC)
        kind = ("temperature", "temperature", "humidity", "power", "energy")[sensor % 5]
        if kind == "energy":
            values[sensor] = round(values[sensor] + rng.random() / 10, 2)
        elif kind == "power":
            values[sensor] = round(rng.choice([0, 0, 5, 60, 800]) * rng.uniform(0.9, 1.1), 1)
        else:
            values[sensor] = round(values[sensor] + rng.gauss((20 - values[sensor]) / 100, 0.2), 1)
        yield f"sensor.{kind}_{sensor}", values[sensor], time


def write_log(path: Path, count: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("entity_id,state,last_changed\n")
        for sensor, state, time in rows(count):
            file.write(f"{sensor},{state},{time.isoformat(timespec='milliseconds')[:-6]}Z\n")

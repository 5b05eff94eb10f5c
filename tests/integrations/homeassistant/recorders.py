"""Writes the recorder's database and the registries of a home, and simulates a household to fill them."""

import json
import random
import sqlite3
from bisect import bisect_left, bisect_right
from collections import defaultdict
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import pairwise

START = datetime(2026, 2, 1, tzinfo=UTC)
HOUR = timedelta(hours=1)
SCHEMA = """
    CREATE TABLE recorder_runs (run_id);
    CREATE TABLE states_meta (metadata_id INTEGER PRIMARY KEY, entity_id UNIQUE);
    CREATE TABLE state_attributes (attributes_id INTEGER PRIMARY KEY, shared_attrs UNIQUE);
    CREATE TABLE states (
        state_id INTEGER PRIMARY KEY, metadata_id, state, last_changed_ts, last_updated_ts, attributes_id
    );
    CREATE TABLE statistics_meta (id INTEGER PRIMARY KEY, statistic_id, unit_of_measurement);
    CREATE TABLE statistics (metadata_id, start_ts, mean, min, max, state, sum);
"""


def at(day=0, hour=0):
    return START + timedelta(days=day, hours=hour)


def named(name, device_class=None, unit=None, state_class=None):
    keys = "friendly_name", "device_class", "unit_of_measurement", "state_class"
    return {
        key: value for key, value in zip(keys, (name, device_class, unit, state_class), strict=True) if value
    }


def write_recorder(folder, states, statistics=None, **registries):
    """`states` are (entity id, time, state, attributes), and `statistics` are by entity id and unit."""
    folder.mkdir(exist_ok=True)
    ids, texts = defaultdict(lambda: len(ids)), defaultdict(lambda: len(texts))
    rows = [
        (ids[entity], None if state is None else str(state), time.timestamp(), texts[json.dumps(attributes)])
        for entity, time, state, attributes in states
    ]
    with closing(sqlite3.connect(folder / "home-assistant_v2.db")) as database, database:
        database.executescript(SCHEMA)
        database.executemany("INSERT INTO states VALUES (NULL, ?, ?, NULL, ?, ?)", rows)
        database.executemany("INSERT INTO states_meta VALUES (?2, ?1)", ids.items())
        database.executemany("INSERT INTO state_attributes VALUES (?2, ?1)", texts.items())
        for number, (sensor, hours) in enumerate((statistics or {}).items()):
            database.execute("INSERT INTO statistics_meta VALUES (?, ?, ?)", (number, *sensor))
            database.executemany(
                "INSERT INTO statistics VALUES (?, ?, ?, ?, ?, ?, ?)",
                ((number, start.timestamp(), *figures) for start, *figures in hours),
            )
    for name, data in registries.items():
        (folder / ".storage").mkdir(exist_ok=True)
        (folder / ".storage" / f"core.{name}_registry").write_text(json.dumps({"data": data}))
    return folder / "home-assistant_v2.db"


def hourly(series, is_meter, until):
    """The long-term statistics of some (time, value), as the recorder compiles them."""
    times, total, start = [time for time, _ in series], 0, series[0][0]
    while (end := start + HOUR) <= until:
        held = [
            (max(time, start), v)
            for time, v in series[bisect_right(times, start) - 1 : bisect_left(times, end)]
        ]
        values = [value for _, value in held]
        if is_meter:
            total += sum(after - before if after >= before else after for before, after in pairwise(values))
            yield start, None, None, None, values[-1], total
        else:
            mean = sum(v * ((later - t) / HOUR) for (t, v), (later, _) in pairwise([*held, (end, 0)]))
            yield start, mean, min(values), max(values), None, None
        start = end


class Household:
    """Two people, two locks and three appliances on plugs that are always on."""

    def __init__(self, days, seed):
        self.now, self._rng = at(days - 1, 12.5), random.Random(seed)
        self.attributes, self.series, self.runs = {}, defaultdict(list), defaultdict(list)
        self.attributes = {
            "person.ana": named("Ana"),
            "person.ben": named("Ben"),
            "device_tracker.ana_phone": named("Ana's phone"),
            "zone.home": named("Casa"),
            "zone.work": named("Work"),
            "zone.gym": named("Gym"),
            "lock.front": named("Front Door"),
            "lock.back": named("Back Door"),
            "binary_sensor.leak": named("Cellar Leak", "moisture"),
            "sensor.outside": named("Outside Temperature", "temperature", "°C", "measurement"),
            "sensor.house_energy": named("House Energy", "energy", "kWh", "total_increasing"),
        }
        first = ["home", "home", "home", 2, 0, 0, "locked", "locked", "off", 8, 5000]
        for entity, state in zip(self.attributes, first, strict=True):
            self.series[entity].append((START, state))
        for day in range(days):
            self._live(day)
        # Each phase is (minutes, watts). A washer soaks and tumbles, and its display stays on afterwards.
        wash = [(15, 2000), (3, 4), (25, 120), (2, 3), (10, 450), (20, 4)]
        self._appliance("washer", "Washing Machine", days, 0.5, wash)
        self._appliance("dryer", "Dryer", days, 0.4, [(70, 2400), (10, 180)])
        self._appliance("dishwasher", "Dishwasher", days, 0.8, [(10, 60), (20, 1800), (30, 50)])
        for entity, series in self.series.items():
            self.series[entity] = sorted(row for row in series if row[0] <= self.now)

    def _live(self, day):
        rng, add = self._rng, lambda entity, hour, state: self.series[entity].append((at(day, hour), state))
        if at(day).weekday() < 5:
            leaves, returns = rng.uniform(7.5, 8.5), rng.uniform(16, 18)
            trip = [
                (leaves, "not_home"),
                (leaves + 0.4, "Work"),
                (returns, "not_home"),
                (returns + 0.5, "home"),
            ]
            for hour, zone in trip:
                add("person.ana", hour, zone)
                add("device_tracker.ana_phone", hour, zone)
            for hour in (leaves - 0.02, returns + 0.5):
                add("lock.front", hour, "unlocked")
                add("lock.front", hour + 0.01, "locked")
        add("lock.back", opens := rng.uniform(10, 12), "unlocked")
        add("lock.back", opens + rng.uniform(1, 3), "locked")
        for hour in range(1, 25, 2):
            add("sensor.outside", hour + rng.random(), round(14 - abs(hour - 14) / 2 + rng.gauss(0, 1), 1))
            reading = self.series["sensor.house_energy"][-1][1] + rng.uniform(0.3, 1.5)
            add("sensor.house_energy", hour - rng.random() / 2, round(reading, 3))

    def _appliance(self, key, name, days, chance, phases):
        plug, power, energy = f"switch.{key}", f"sensor.{key}_power", f"sensor.{key}_energy"
        self.attributes |= {
            plug: named(name, "outlet"),
            power: named(f"{name} Power", "power", "W", "measurement"),
            energy: named(f"{name} Energy", "energy", "kWh", "total_increasing"),
        }
        self.series[plug], self.series[power], self.series[energy] = (
            [(START, "on")],
            [(START, 1)],
            [(START, 0)],
        )
        for day in (day for day in range(days - 1) if self._rng.random() < chance):
            start = end = time = at(day, self._rng.uniform(9, 20))
            for minutes, watts in phases:
                self.series[power].append((time, drawn := round(watts * self._rng.uniform(0.9, 1.1), 1)))
                time += timedelta(minutes=minutes)
                self.series[energy].append(
                    (time, round(self.series[energy][-1][1] + drawn * minutes / 6e4, 4))
                )
                end = time if watts > 10 else end
            self.series[power].append((time, 1))
            self.runs[key].append((start, end))

    def state(self, entity, time):
        return [state for since, state in self.series[entity] if since <= time][-1]

    def copy(self, folder, since, until):
        """The recorder as it is at `until`, having purged the states from before its restart at `since`."""
        states = [
            (entity, time, state, self.attributes[entity])
            for entity, series in self.series.items()
            for time, state in [
                (since, self.state(entity, since)),
                *(r for r in series if since < r[0] <= until),
            ]
        ]
        statistics = {
            (entity, own["unit_of_measurement"]): hourly(
                self.series[entity], own["device_class"] == "energy", until
            )
            for entity, own in self.attributes.items()
            if "state_class" in own
        }
        devices = {"washer": "Washing Machine", "dryer": "Dryer", "dishwasher": "Dishwasher"}
        entities = [
            {"entity_id": entity, "id": f"r{number}", "device_id": entity.partition(".")[2].partition("_")[0]}
            for number, entity in enumerate(self.attributes)
        ]
        return write_recorder(
            folder,
            states,
            statistics,
            floor={"floors": [{"floor_id": "down", "name": "Basement"}]},
            area={"areas": [{"id": "utility", "name": "Utility Room", "floor_id": "down"}]},
            device={
                "devices": [{"id": k, "name": name, "area_id": "utility"} for k, name in devices.items()]
            },
            entity={"entities": entities},
        )

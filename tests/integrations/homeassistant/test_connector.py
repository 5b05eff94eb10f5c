"""The connector against a simulated household, whose recorder keeps ten days of states."""

from datetime import datetime, timedelta

import pytest

from tests.integrations.homeassistant.recorders import Household, at, hourly
from tests.integrations.homeassistant.test_homeassistant import Home, follow

HOUSEHOLD, METER = Household(40, seed=1), "sensor.house_energy"
pytestmark = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


class Simulated(Home):
    """One connection at `now`. `names` gives entities other ids, or removes them with None."""

    def __init__(self, now, names=None):
        super().__init__([(0, 0)])
        self.now = now
        self.ids = {new: key for key in HOUSEHOLD.series if (new := (names or {}).get(key, key))}

    def answer(self, message, happened):
        series = {
            new: [row for row in HOUSEHOLD.series[key] if row[0] <= self.now] for new, key in self.ids.items()
        }
        start, end = (
            datetime.fromisoformat(message.get(key, "2000-01-01")) for key in ("start_time", "end_time")
        )
        match message["type"]:
            case "get_config":
                return {"time_zone": "UTC"}
            case "get_states":
                return [self.state(entity, *rows[-1]) for entity, rows in series.items()]
            case "config/entity_registry/list":
                return [{"entity_id": new, "id": key} for new, key in self.ids.items()]
            case "history/history_during_period":
                start = max(start, self.now - timedelta(days=10))
                return {
                    entity: [
                        {"s": str(s), "lu": t.timestamp()}
                        for t, s in series.get(entity, ())
                        if start < t < end
                    ]
                    for entity in message["entity_ids"]
                }
            case "recorder/statistics_during_period":
                (entity,) = message["statistic_ids"]
                rows = (
                    row
                    for row in hourly(series[entity], "energy" in entity, self.now)
                    if start <= row[0] < end
                )
                keys = "start", "mean", "min", "max", "state", "sum"
                return {entity: [dict(zip(keys, (t.timestamp() * 1e3, *r), strict=True)) for t, *r in rows]}
        return []

    def state(self, entity, since, state):
        attributes = HOUSEHOLD.attributes[self.ids[entity]]
        return {
            "entity_id": entity,
            "state": str(state),
            "last_changed": str(since),
            "attributes": attributes,
        }


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("graphmem.integrations.homeassistant.connector.RETRY_SECONDS", (0,))
    monkeypatch.setattr("graphmem.integrations.homeassistant.connector.CHUNK", timedelta(days=3))


def counted(mem, day):
    query = {"want": "reading", "pick": "total", "entities": [METER], "since": at(day), "until": at(day + 1)}
    return mem.ask(query).value


def test_statistics_fill_the_time_before_the_states_and_a_gap_that_was_purged(store, mem):
    follow(Simulated(at(15)), store, mem)
    follow(Simulated(at(35)), store, mem)
    readings = len(mem.spans(entity=METER))
    follow(Simulated(at(35)), store, mem)
    assert len(mem.spans(entity=METER)) == readings and mem.check().ok
    for day in range(34):
        assert counted(mem, day) == pytest.approx(
            HOUSEHOLD.state(METER, at(day + 1)) - HOUSEHOLD.state(METER, at(day))
        )
    runs = [
        start for start, _ in HOUSEHOLD.runs["washer"] if at(5) < start < at(15) or at(25) < start < at(35)
    ]
    assert [span.start for span in mem.spans(entity="Washing Machine", state="running")] == runs
    assert mem.ask("Was the front door unlocked on 20 February?", now=at(35)).value is None


def test_what_was_renamed_or_removed_meanwhile_is_found_at_the_next_start(store, mem):
    options = "--include", "lock", "--include", "switch.dryer"
    follow(Simulated(at(3)), store, mem, *options)
    follow(Simulated(at(6), {"lock.back": "lock.garden", "switch.dryer": None}), store, mem, *options)
    assert len(mem.graph.get_nodes_by_type("entity")) == 3
    assert len(mem.spans(entity="lock.garden", state="unlocked")) == 6
    assert at(2) < mem.spans(entity="Dryer", state="on")[0].end <= at(3)

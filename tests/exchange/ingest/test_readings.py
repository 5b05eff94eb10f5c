"""Readings take a short way from a file into a space. It must end where the long way does."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem.core.values import DERIVED_ID
from graphmem.episodic.episodes.schema import Observation
from graphmem.exchange.ingest.fingerprints import fingerprint
from graphmem.exchange.ingest.spool import Spool

START = datetime(2026, 2, 13, tzinfo=UTC)
HEADER = "entity_id,state,last_changed\n"


def log(count):
    rng, lines = random.Random(1), [HEADER]
    for at in range(count):
        sensor = rng.choice(["sensor.hall", "sensor.loft", "sensor.meter", "binary_sensor.door"])
        state = rng.choice(["on", "off"] if "door" in sensor else ["20.5", "21", "-3.25", "0", "unavailable"])
        lines.append(f"{sensor},{state},{(START + timedelta(seconds=97.001 * at)).isoformat()}\n")
    return "".join(lines)


def history(mem):
    spans = [(span.label, span.start, span.end) for span in mem.spans(entity="binary_sensor.door")]
    return spans, [
        list(mem.measure(entity=f"sensor.{name}", every="hour")) for name in ("hall", "loft", "meter")
    ]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    st.text("aZé% _.1'", min_size=1, max_size=6).map(lambda text: f"x{text}y"),
    st.lists(
        st.tuples(st.floats(-1e15, 1e15), st.datetimes(datetime(1971, 1, 1), datetime(2200, 1, 1))),
        min_size=2,
        max_size=4,
        unique=True,
    ),
)
def test_the_id_of_a_reading_is_the_fingerprint_of_its_observation(read, name, rows):
    found = read(HEADER + "".join(f"{name},{value:.4f},{time.isoformat()}+01:00\n" for value, time in rows))
    assert len(found.observations) == len(rows)
    for observation in found.observations:
        digest = fingerprint(Observation.model_validate(observation | {"id": None}))
        assert observation["id"].startswith(DERIVED_ID + digest.hex())


ODD_LINES = """\
sensor.hall,20.5,2026-02-30T10:00:00
sensor.hall,20.5,
sensor.hall,20.5,2026-03-01T10:00:00,more
sensor.hall, 7 , 2026-03-01 10:00
sensor.hall,"8",2026-03-01T11:00:00
sensor.hall,0042,2026-03-01T12:00:00
sensor.hall,9,0001-01-01T00:00:00
sensor.hall,,2026-03-01T13:00:00
sensor.hall,5,2026-03-01T14:00:00
sensor.hall,5,2026-03-01T14:00:00
"""


@pytest.mark.parametrize(
    "lookup", [None, "sensor,name,room,21\nsensor.hall,Hall heat,Hall,cosy\nsensor.loft,Loft heat,Loft,\n"]
)
def test_templates_read_what_reading_each_row_does(read, monkeypatch, lookup):
    whole, add = [], Spool.add
    monkeypatch.setattr(Spool, "add", lambda *given: whole.append(add(*given)))
    short = vars(read(log(200) + ODD_LINES, lookup=lookup))
    assert len(whole) < (100 if lookup else 2)
    monkeypatch.setattr("graphmem.exchange.ingest.batch.MAX_TEMPLATES", 0)
    assert short == vars(read(log(200) + ODD_LINES, lookup=lookup))
    assert len(short["bad"]) >= 3
    assert any(thing.get("state") == "cosy" for thing in short["sightings"]) == bool(lookup)


def test_a_file_of_readings_gives_what_observing_them_gives(open_space, cli, write, read):
    loaded, observed = open_space(), open_space()
    assert cli(loaded, "ingest", write(log(400)))["observed"] == 400
    observed.observe_many(read(log(400)).observations)
    assert history(loaded) == history(observed)
    assert loaded.check().ok


def untidy_log(rng, count):
    """Several units and state classes, words, places, and rows that are late, tied or repeated."""
    lines, time = [], START
    for _ in range(count):
        time += timedelta(seconds=rng.choice([0, 0.1, 7, 7, 7, 40, 40.000001]) + 4000 * (rng.random() < 0.01))
        late = timedelta(seconds=rng.choice([5, 900]) * (rng.random() < 0.05))
        sensor = rng.choice(["hall", "hall", "meter", "meter", "loft", "door"])
        state = rng.choice(
            ["on", "Off", "off"] if sensor == "door" else ["20.5", "21", "1.125", "0"] * 9 + ["NaN"]
        )
        unit = rng.choice(["kWh"] * 9 + ["Wh", ""]) if sensor == "meter" else ""
        kind = rng.choice(["total"] * 9 + ["total_increasing"]) if sensor == "meter" else ""
        room = rng.choice(["Loft"] * 30 + ["Roof"]) if sensor == "loft" else ""
        lines += [f"{sensor},{state},{unit},{kind},{room},{(time - late).isoformat()}\n"] * rng.choice(
            [1] * 19 + [2]
        )
    return lines


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize("seed", range(3))
def test_columns_store_what_single_rows_do(open_space, cli, write, monkeypatch, tmp_path, seed):
    rng, header = random.Random(seed), "entity_id,state,unit_of_measurement,state_class,room,last_changed\n"
    lines = untidy_log(rng, 500)
    first, second = write(header + "".join(lines[:250]), "a"), write(header + "".join(lines[350:150:-1]), "b")
    whole = write(header + "".join(lines), "c")

    def loaded(name):
        mem = open_space()
        told = [cli(mem, "ingest", first, second)]
        mem.forget(**[{"entity": "hall"}, {"entity": "door"}, {"before": START + timedelta(minutes=9)}][seed])
        told += [cli(mem, "ingest", whole), cli(mem, "ingest", second)]
        assert mem.check().ok and told[2]["observed"] == 0 < min(told[1]["observed"], told[1]["duplicates"])
        mem.export(tmp_path / name)
        return told, {file.name: file.read_text() for file in (tmp_path / name).glob("*.jsonl")}

    with monkeypatch.context() as small:
        for name, size in (("spool._RUN", 70), ("spool._WAITING_READINGS", 9), ("external_sort.PIECE", 8)):
            small.setattr(f"graphmem.exchange.ingest.{name}", size)
        small.setattr("graphmem.exchange.ingest.external_sort.WINDOW", 20)
        in_columns = loaded("columns")
    monkeypatch.setattr("graphmem.exchange.ingest.batch.MAX_TEMPLATES", 0)
    assert in_columns == loaded("rows") and len(in_columns[1]) > 1


def test_readings_count_once_and_forgotten_ones_stay_away(mem, cli, write):
    cli(mem, "ingest", write(log(100)))
    mem.forget(entity="sensor.loft")
    grown = cli(mem, "ingest", write(log(101)))
    assert (grown["observed"], grown["duplicates"]) == (1, 100)


def test_a_purge_leaves_no_digest_of_the_readings_that_go(mem, cli, write):
    cli(mem, "ingest", write(log(100)))
    mem.forget(before=START + timedelta(days=1), purge=True)
    assert cli(mem, "ingest", write(log(100)))["observed"] == 100


def test_a_copy_of_the_space_knows_the_same_rows(open_space, cli, write, tmp_path):
    first, copy = open_space(), open_space()
    cli(first, "ingest", write(log(100)))
    cli(first, "export", tmp_path / "backup")
    cli(copy, "import", tmp_path / "backup")
    assert cli(copy, "ingest", write(log(100)))["duplicates"] == 100


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    "text",
    [
        "time,sensor,value\n{},Meter,1.0 kWh\n{},Meter,1.5kWh\n{},Meter,2000 Wh\n{},Meter,2500 Wh\n",
        "time;sensor;value\n{};Meter;1,0 kWh\n{};Meter;1,5 kWh\n{};Meter;2000 Wh\n{};Meter;2,5 kWh\n",
        "time,sensor,value,unit\n{},Meter,1,kWh\n{},Meter,1.5,kWh\n{},Meter,2000,Wh\n{},Meter,2500,Wh\n",
        "time,sensor,Value (kWh),unit\n{},Meter,1,4B\n{},Meter,1.5,4B\n{},Meter,2,4B\n{},Meter,2.5,4C\n",
        "time,Meter [kWh]\n{},1\n{},1.5\n{},2\n{},2.5\n",
    ],
)
def test_a_unit_is_read_from_a_cell_a_column_or_a_header(open_space, write, cli, text):
    path = write(text.format(*(f"2026-02-02 0{hour}:00" for hour in range(4))), "meter.csv")
    cli(mem := open_space(), "ingest", path)
    assert [(row.increase, row.unit) for row in mem.measure(by="entity")] == [(1.5, "kWh")]


def test_a_row_that_was_loaded_without_its_unit_is_the_same_row(read):
    plain, full = (read(f"time,sensor,value\n2026-02-02 00:00,Meter,{cell}\n") for cell in ("1.5", "1.5 kWh"))
    assert (full.ids, full.sightings[0]["unit"]) == (plain.ids, "kWh")

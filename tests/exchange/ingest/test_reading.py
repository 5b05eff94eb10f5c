import gzip
import json
from zoneinfo import ZoneInfo

import pytest

from graphmem.core.errors import InvalidInput

CLEAN = """time,room,sensor,state
2026-02-03 10:00:00,Küche,Fridge door,on
2026-02-14 10:05:30,Living room,Lamp,off
2026-02-15 18:05:00,Living room,Meter,1234.5
"""
HEADER, BODY = CLEAN.split("\n", 1)
ROWS = [line.split(",") for line in CLEAN.splitlines()]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
MADRID = ZoneInfo("Europe/Madrid")


def aligned(rows):
    return "".join("".join(cell.ljust(22) for cell in row).rstrip() + "\n" for row in rows)


def with_times(*times):
    return "time;sensor\n" + "".join(f"{time};Door\n" for time in times)


SAVED_AS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip of utf-16": gzip.compress(CLEAN.encode("utf-16")),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("1234.5", "1.234,5"),
    "excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "padding tabs": HEADER.replace(",", "\t") + "\n" + BODY.replace(",", "\t\t"),
    "aligned": aligned(ROWS),
    "aligned with dashes": aligned([ROWS[0], ["-" * 20] * 4, *ROWS[1:]]),
    "markdown": "".join(f"| {' | '.join(row)} |\n" for row in [ROWS[0], [":---"] * 4, *ROWS[1:]]),
    "blank rows": CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "title": "Sensor events by room\nDate:,2026-02-20 09:00\n\n" + CLEAN,
    "dashes": f"{HEADER}\n----,----,----,----\n{BODY}",
    "units": f"{HEADER}\n(UTC),,,[kWh]\n{BODY}",
    "footer": CLEAN + "(3 rows)\n",
    "other names": "TIMESTAMP (UTC), Location ,Entity,VALUE\n" + BODY,
    "an index column": "".join(f"{at or ''},{line}\n" for at, line in enumerate(CLEAN.splitlines())),
    "date and time apart": "date," + CLEAN.replace(" 1", ",1"),
    "newest first": "\n".join([HEADER, *reversed(BODY.splitlines())]),
    "two files joined": CLEAN.replace("off\n", f"off\n\ufeff{HEADER}\n"),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "a remark": CLEAN.replace("off\n", "off\n# restarted\n"),
    "a name beside a state": CLEAN.replace("sensor", "Name"),
    "json array in an object": json.dumps({"observations": RECORDS}),
    "json array": json.dumps(RECORDS),
    "indented json arrays": json.dumps([RECORDS[:1], RECORDS[1:]], indent=2),
    "indented json objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
}


def test_a_clean_table_becomes_observations(read):
    first, _, last = read(CLEAN).observations
    assert first["time"] == "2026-02-03T10:00:00+00:00"
    assert (first["location"], first["entities"]) == ("Küche", [{"label": "Fridge door", "state": "on"}])
    assert last["entities"] == [{"label": "Meter", "state": 1234.5}]
    with_unit = read(CLEAN.replace("1234.5", '"1,234.5 kWh"')).observations[-1]
    assert with_unit == last | {"entities": [{"label": "Meter", "state": 1234.5, "unit": "kWh"}]}


@pytest.mark.parametrize("form", SAVED_AS)
def test_however_a_file_was_saved_it_reads_the_same(read, form):
    saved = read(SAVED_AS[form])
    assert (saved.observations, saved.bad) == (read(CLEAN).observations, [])


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-02-14T15:04:00Z",
        "2026-02-14 16:04:00+01:00",
        "2026/02/14 15:04",
        "14/02/2026 15:04",
        "2/14/26 3:04 PM",
        "14.02.2026 15.04",
        "14-Feb-2026 15:04:00",
        "February 14, 2026 at 3:04pm",
        "Sat, 14 Feb 2026 15:04:00 GMT",
        "Sat Feb 14 2026 16:04:00 GMT+0100 (Central European Standard Time)",
        "2026年2月14日 15:04",
        "14/Feb/2026:16:04:00 +0100",
        "20260214150400",
        "1771081440",
        "1771081440.0",
        "1771081440000",
        "1771081440000000000",
    ],
)
def test_every_spelling_of_a_time_gives_the_same_moment(read, spelling):
    assert read(with_times(spelling)).times == ["2026-02-14T15:04:00+00:00"]


@pytest.mark.parametrize(
    "time",
    ["10:30", "March", "2026-02-30 10:00", "2026-13-02 10:00", "1.77108E+12", "2026-02-14 10:00 IST", ""],
)
def test_a_time_that_is_partial_or_impossible_is_a_bad_row(read, time):
    result = read(with_times("2026-02-14", time))
    assert [line for line, _ in result.bad] == [3]


def test_one_late_date_settles_the_order_of_day_and_month(read):
    assert read(with_times("01/02/2026", "13/02/2026")).times[0].startswith("2026-02-01")
    assert read(with_times("01/02/2026", "02/13/2026")).times[0].startswith("2026-01-02")


@pytest.mark.parametrize("dates", [["01/02/2026", "03/04/2026"], ["13/02/2026", "02/13/2026"]])
def test_ambiguous_days_and_months_stop_and_name_the_option(read, dates):
    with pytest.raises(InvalidInput, match=r"line 2: .*ambiguous.*--day-first or --month-first"):
        read(with_times(*dates))


def test_the_stated_order_of_day_and_month_is_followed(read):
    assert read(with_times("01/02/2026"), day_first=True).times == ["2026-02-01T00:00:00+00:00"]
    assert read(with_times("01/02/2026"), day_first=False).times == ["2026-01-02T00:00:00+00:00"]


def test_spreadsheet_days_are_not_taken_for_seconds(read):
    with pytest.raises(InvalidInput, match="--time-unit days"):
        read(with_times("46067.5"))
    assert read(with_times("46067.5"), time_unit="days").times == ["2026-02-14T12:00:00+00:00"]
    assert read(with_times("0", "46067")).times[1] == "1970-01-01T12:47:47+00:00"


def test_the_hour_that_autumn_repeats_keeps_the_order_of_the_log(read):
    clocks = ["01:50", "02:10", "02:50", "02:05", "02:55", "03:10"]
    result = read(with_times(*(f"2025-10-26 {clock}" for clock in clocks)), zone=MADRID)
    assert [time[11:16] for time in result.times] == ["23:50", "00:10", "00:50", "01:05", "01:55", "02:10"]


def test_a_zone_s_abbreviation_is_read_in_the_stated_zone(read):
    assert read(with_times("2025-10-26 02:30 CET"), zone=MADRID).times == ["2025-10-26T01:30:00+00:00"]


def test_a_comma_that_reads_both_ways_is_settled_by_the_file_or_asked_about(read):
    log = "time;sensor;value\n1;Meter;1,234\n"
    with pytest.raises(InvalidInput, match="--decimal-comma"):
        read(log)
    assert read(log + "2;Meter;1,5\n").sightings[0]["state"] == 1.234
    assert read(log + "2;Meter;1.5\n").sightings[0]["state"] == 1234
    assert read(log, decimal_comma=True).sightings[0]["state"] == 1.234


def test_failed_readings_are_gaps_and_addresses_are_not_numbers(read):
    states = ["NaN", "#DIV/0!", "inf", "192.168.100.200"]
    result = read("time,sensor,value\n" + "".join(f"{at},S,{state}\n" for at, state in enumerate(states)))
    assert [thing["state"] for thing in result.sightings] == ["unknown"] * 3 + states[3:]


def test_two_columns_that_could_be_the_location_stop_and_ask(read):
    log = "Time,Location,Place\n1,Bed,Bedroom\n"
    with pytest.raises(InvalidInput, match="--map location=Location or --map location=Place"):
        read(log)
    (observation,) = read(log, "location=place", "entities=Location").observations
    assert (observation["location"], observation["entities"]) == ("Bedroom", [{"label": "Bed"}])


@pytest.mark.parametrize(
    ("content", "mapping", "message"),
    [
        (CLEAN, ["location=Plce"], "Plce names no column: the columns are time, room"),
        ('{"location": "Hall"}', ["time=at"], "time=at names no column"),
        (CLEAN, ["colour=room"], "field is one of"),
        (with_times("26-02-14 10:00"), [], "the year could be first or last"),
        ("a,b\n1,2\n", [], "no known column name"),
        ("time,b\n1,x\n", [], "says what was observed"),
        (b"PK\x03\x04rest", [], "save the sheet as CSV"),
        (gzip.compress(CLEAN.encode())[:-12], [], "cut short"),
        ('<?xml version="1.0"?>\n<gpx version="1.1">\n<trk></trk></gpx>\n', [], "GPX"),
        ("<rows>\n<row><time>1</time></row></rows>\n", [], "XML"),
        ("BEGIN:VCALENDAR\nVERSION:2.0\n", [], "ICS"),
        ('[{"location": "Hall"},\n{"location": }]', [], "line 2: not valid JSON"),
    ],
)
def test_a_file_that_can_t_be_read_says_why(read, content, mapping, message):
    with pytest.raises(InvalidInput, match=message):
        read(content, *mapping)


def test_another_encoding_can_be_named(read):
    assert (
        read("time,room\n1,Кухня\n".encode("cp1251"), encoding="cp1251").observations[0]["location"]
        == "Кухня"
    )


def test_an_unused_column_is_named_and_can_be_kept(read):
    log = "time,sensor,Battery\n1,Door,low\n"
    assert "not used: 'Battery'" in read(log).warnings
    assert read(log, "properties=battery").observations[0]["properties"] == {"Battery": "low"}


def test_a_log_without_a_header_is_mapped_by_number(read):
    result = read("2026-02-14 10:00:00.25 M003 ON\n", "date=1", "time=2", "entities=3", "state=4")
    assert result.times == ["2026-02-14T10:00:00.250000+00:00"]
    assert result.sightings == [{"label": "M003", "state": "ON"}]


@pytest.mark.parametrize("cell", ["Mug; Kettle", "Mug|Kettle", "Mug, Kettle", "['Mug', 'Kettle']"])
def test_a_plural_column_holds_several_things(read, cell):
    assert read(f'time,entities\n1,"{cell}"\n').sightings == [{"label": "Mug"}, {"label": "Kettle"}]


def test_an_empty_cell_stays_in_its_column(read):
    rows = [["time", "room", "sensor"], ["1", "", "Door"], ["2", "Hall", ""]]
    for log in aligned(rows), "\n".join("\t".join(row) for row in rows):
        first, second = read(log).observations
        assert ("location" in first, first["entities"]) == (False, [{"label": "Door"}])
        assert (second["location"], "entities" in second) == ("Hall", False)


def test_bad_rows_have_their_line_and_cause_and_cost_no_other_row(read):
    result = read('time,text\n1,"two\nlines"\nsoon,b\n3\n4,d,e\n5,"open\n6,fine\n')
    assert [each["text"] for each in result.observations] == ["two\nlines", "fine"]
    assert [line for line, _ in result.bad] == [4, 5, 6, 7]
    for (_, cause), words in zip(result.bad, ["'soon'", "1 cells", "3 cells", "quote"], strict=True):
        assert words in cause


def test_bad_json_lines_have_their_line_and_cause(read):
    lines = ['{"locaton": "A"}', "[1]", "{}", '{"text": "\\ud83d"}', '{"text": "fine"}', '{"text": "to']
    result = read("\n".join(lines))
    assert [each["text"] for each in result.observations] == ["fine"]
    causes = ["Is it 'location'?", "expected a JSON object", "empty", "surrogate", "not valid JSON"]
    assert [line for line, _ in result.bad] == [1, 2, 3, 4, 6]
    assert all(words in cause for (_, cause), words in zip(result.bad, causes, strict=True))


def test_an_end_before_its_start_is_dropped_with_a_warning(read):
    result = read("start,end,sensor\n10,20,Bed\n40,30,Bed\n")
    assert ["end_time" in each for each in result.observations] == [True, False]
    assert "end before its start was dropped, and the row kept: line 3" in result.warnings


def test_a_sensor_that_fires_makes_an_event_but_a_reading_over_a_period_does_not(read):
    log = "start,end,sensor,value\n10,20,Oven,1\n30,40,d1,1\n"
    fired = read(log, lookup="sensor,name,1\nd1,Door,opened\n").observations
    assert [each["events"] for each in fired] == [["Oven active"], ["Door opened"]]
    assert not any("events" in each for each in read(log + "50,60,Oven,2.5\n").observations)


def test_an_id_used_for_two_things_is_a_bad_row(read):
    result = read("id,text\nm1,a\nm1,a\nm1,b\n")
    assert (result.ids, [line for line, _ in result.bad]) == (["m1"], [4])


def test_observations_keep_their_order_and_logs_merge_by_time(read):
    native = read('{"time": 20, "location": "B"}\n{"time": 10, "location": "A"}')
    assert [each["location"] for each in native.observations] == ["B", "A"]
    assert [each["location"] for each in read("time,room\n20,B\n10,A\n20,C\n").observations] == [
        "A",
        "B",
        "C",
    ]


def test_equal_rows_without_a_time_differ_between_files(read):
    assert read('{"text": "a"}\n{"text": "ok"}').ids[1] != read('{"text": "b"}\n{"text": "ok"}').ids[1]


def test_a_legend_above_the_header_names_the_sensors(read):
    result = read("Sensors:\n  [ 1]  'Oven'\n  7: Back door\n\nStart\tID\n10\t7\n20\t1\n30\t2\n")
    assert [thing["label"] for thing in result.sightings] == ["Back door", "Oven", "2"]


@pytest.mark.parametrize(
    "lookup",
    [
        "sensor,name,room,on,off\nD1,Fridge,Kitchen,opened,closed\nt1,,Attic,,\n",
        "entity_id;Name;Area;states\nd1;Fridge;Kitchen;on → opened, off → closed\nt1;;Attic;\n",
        '{"d1": {"name": "Fridge", "room": "Kitchen", "states": {"on": "opened"}}, "t1": "Attic"}',
        '[{"id": "d1", "name": "Fridge", "room": "Kitchen", "on": "opened"}, {"id": "t1", "room": "Attic"}]',
    ],
)
def test_a_lookup_file_names_and_places_sensors_and_their_states(read, lookup):
    log = "time,sensor,state\n1,d1,ON\n2,t1,19.5\n3,x9,on\n"
    result = read(log, lookup=lookup)
    door, thermometer, _ = result.observations
    assert door["entities"] == [{"guid": "d1", "label": "Fridge", "state": "opened"}]
    assert door["location"] == "Kitchen"
    assert "location" not in thermometer
    assert thermometer["entities"] == [{"label": "t1", "state": 19.5, "location": "Attic"}]
    assert "not in the lookup file: x9" in result.warnings
    assert result.ids == read(log).ids


@pytest.mark.parametrize(
    ("lookup", "message"),
    [
        ("a,b\n", "needs a header"),
        ("sensor,room\nd1,Hall\nd1,Attic\n", "line 3: .* twice"),
        ("name,room\nDoor,Hall\n", "which sensor"),
        ("sensor,states\nd1,opened\n", "on=opened"),
    ],
)
def test_a_faulty_lookup_file_says_why(read, lookup, message):
    with pytest.raises(InvalidInput, match=message):
        read(CLEAN, lookup=lookup)


def test_a_minus_after_the_number_or_brackets_make_it_negative(read):
    rows = read("time,sensor,value\n1,Attic,2.5\n2,Attic,3.5-\n3,Attic,(850)\n4,Attic,4.5- °C\n").observations
    assert [row["entities"][0]["state"] for row in rows] == [2.5, -3.5, -850, -4.5]


@pytest.mark.parametrize(
    "text", ["# a run\n# time room\n1 Hall\n", "#time,room\n1,Hall\n", "#,time,room\n7,1,Hall\n"]
)
def test_a_header_may_be_a_comment(read, text):
    assert [row["location"] for row in read(text).observations] == ["Hall"]

"""Files in the shapes that other programs write, from the command line to what the memory answers."""

import json
import re
import shlex

import pytest

from graphmem import InvalidInput

on_sqlite = pytest.mark.parametrize("store", ["sqlite"], indirect=True)

DAY = "2026-03-09"
INFLUX = f"""#group,false,false,true,true,false,false,true,true,true
#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,double,string,string,string
#default,_result,,,,,,,,
,result,table,_start,_stop,_time,_value,_field,_measurement,sensor_id
,,0,2026-03-01T00:00:00Z,2026-04-01T00:00:00Z,{DAY}T05:00:00Z,7,volts,power,shed
,,1,2026-03-01T00:00:00Z,2026-04-01T00:00:00Z,{DAY}T05:00:00Z,7,amps,power,shed
,,1,2026-03-01T00:00:00Z,2026-04-01T00:00:00Z,{DAY}T06:00:00Z,2.5,amps,power,shed
"""
ROOMS = f"time,room,temp,window\n{DAY} 05:00,Loft,11.5,open\n{DAY} 05:10,Cellar,8,\n{DAY} 06:00,loft,12,\n"
HISTORY = [
    [
        {
            "entity_id": "cover.c4",
            "state": "open",
            "attributes": {"friendly_name": "Garage", "device_class": "garage"},
            "last_changed": f"{DAY}T05:00:00Z",
        },
        {"state": "closed", "last_changed": f"{DAY}T06:00:00Z"},
    ]
]


@pytest.fixture
def ingest(mem, cli, write):
    def ingest(content, options=""):
        text = content if isinstance(content, str) else json.dumps(content)
        return cli(mem, "ingest", write(text), *shlex.split(options))

    return ingest


def states(mem, entity):
    return [(f"{each.time:%H:%M}", each.state) for each in reversed(mem.timeline(entity))]


def said(result):
    return [(each.get("actor"), each["text"]) for each in result.observations]


def warnings(result):
    return "\n".join(result["files"][0]["warnings"])


def refusal(ingest, content, options=""):
    with pytest.raises(InvalidInput) as raised:
        ingest(content, options)
    return str(raised.value)


def options_in(message):
    return " ".join(re.findall(r"--[a-z-]+ (?:\w+=)?(?:'[^']*'|[\w.*]*\w)", message))


@pytest.mark.parametrize("at", range(3))
@pytest.mark.parametrize("word", ["start", "person", "time"])
@pytest.mark.parametrize("times", [[f"{DAY} 0{hour}:00" for hour in range(3)], ["10", "20", "30"]])
def test_a_row_that_holds_a_column_s_name_is_no_header(read, word, at, times):
    rows = [f"{time},Oven,{word if row == at else 'idle'}\n" for row, time in enumerate(times)]
    result = read("".join(rows), "time=1", "entities=2", "state=3")
    assert (len(result.observations), result.bad, result.sightings[at]["state"]) == (3, [], word)


def test_without_times_too_a_row_that_holds_a_column_s_name_is_no_header(read):
    assert len(read("Yard,dog\nYard,person\nYard,fox\n", "location=1", "entities=2").observations) == 3
    with pytest.raises(InvalidInput, match=r"line 1: .* take, verb, noun"):
        read("take,verb,noun\na,lift,lid\nb,check,time\nc,drop,lid\n")


def test_a_header_is_still_found_beside_numbers_and_what_is_above_it_is_reported(read):
    result = read(f"{DAY} 04:00,Oven\ntime,sensor\n{DAY} 05:00,Oven\n", "time=1", "entities=2")
    assert (len(result.observations), result.bad) == (1, [])
    assert "line 2 was taken for the header, and 1 above it left out" in result.warnings


@pytest.mark.parametrize(
    ("content", "mapping"),
    [
        (f"{DAY} 05:30:00 Oven hot\n", "time=1 entities=2 state=3"),
        (f"{DAY} 05:30:00 Oven hot\n", "time=1 entities=3 state=4"),
        (f"{DAY},05:30,Oven,hot\n", "time=1 entities=3 state=4"),
        (f"{DAY},05:30,Oven,hot\n", "time=2 entities=3 state=4"),
        (f"{DAY},Oven,hot,05:30\n", "time=1 time=4 entities=2 state=3"),
        (f"date,hour,sensor,state\n{DAY},5:30 AM,Oven,hot\n", ""),
    ],
)
def test_a_date_and_a_time_in_two_cells_are_one_moment(read, content, mapping):
    result = read(content, *mapping.split())
    assert (result.times, result.sightings) == (
        [f"{DAY}T05:30:00+00:00"],
        [{"label": "Oven", "state": "hot"}],
    )


def test_a_time_of_day_is_no_entity(read):
    with pytest.raises(InvalidInput, match="'2' holds the time of day"):
        read(f"{DAY},05:30,Oven\n", "time=1", "entities=2")


def test_short_rows_end_in_empty_cells_unless_the_file_was_cut(read):
    header = "entity_id,state,last_changed,target,mode\n"
    result = read(f"{header}climate.den,cool,10,19,eco\nlight.den,on,20\nlight.den,off,30")
    assert ([each["state"] for each in result.sightings], result.bad) == (["cool", "on", "off"], [])
    assert "empty cells: line 3, line 4" in result.warnings
    assert [line for line, _ in read("time,sensor,state\n10,Oven,on\n20,Ov").bad] == [3]


@pytest.mark.parametrize("separator", ", \t")
def test_r_s_row_names_are_left_out(read, separator):
    rows = [['"time"', '"sensor"', '"value"'], ['"4"', "10", '"Loft"', "1.5"], ['"9"', "20", '"Loft"', "2"]]
    result = read("".join(separator.join(row) + "\n" for row in rows))
    assert result.sightings == [{"label": "Loft", "state": 1.5}, {"label": "Loft", "state": 2}]


def test_the_same_column_in_two_rooms_is_two_entities(mem, ingest):
    assert "each taken for a sensor: 'temp', 'window'" in warnings(ingest(ROOMS))
    assert states(mem, "loft/temp") == [("05:00", 11.5), ("06:00", 12)]
    assert states(mem, "cellar/temp") == [("05:10", 8)]
    assert (mem.where("window").state, mem.where("window").last.location) == ("open", "Loft")
    assert ingest(ROOMS)["duplicates"] == 3


@pytest.mark.parametrize("mapping", [[], ["entities=tank.max"], ["state=tank.max"], ["readings=2"]])
def test_a_column_of_readings_is_a_sensor_whatever_it_was_called(read, mapping):
    result = read("time,tank.max\n10,0.75\n20,3\n", *mapping)
    assert result.sightings == [{"label": "tank.max", "state": 0.75}, {"label": "tank.max", "state": 3}]


@on_sqlite
def test_numbers_beside_words_that_vary_stop_and_ask_and_either_advice_works(mem, ingest):
    table = f"time,what,level\n{DAY} 05:00,Tank,4\n{DAY} 06:00,Well,9\n"
    long, wide = map(options_in, refusal(ingest, table).split("If each"))
    ingest(table, long)
    assert (states(mem, "Tank"), states(mem, "Well")) == ([("05:00", 4)], [("06:00", 9)])
    ingest(table, wide)
    assert states(mem, "level") == [("05:00", 4), ("06:00", 9)]


def test_one_bad_row_changes_nothing_about_the_others(read):
    result = read(f"date,hour,level\n{DAY},05:00,4\n{DAY},06:00,5\n{DAY},late,error\n")
    assert (result.times[1], result.sightings[1]["state"], len(result.bad)) == (f"{DAY}T06:00:00+00:00", 5, 1)


def test_the_order_of_the_sensors_columns_changes_no_id(read):
    assert read("time,a,b\n10,1,2\n").ids == read("b,time,a\n2,10,1\n").ids


def test_a_reading_without_its_room_is_no_other_room_s(read):
    assert [each["guid"] for each in read("time,room,a\n10,Loft,1\n20,,2\n").sightings] == ["loft/a", "/a"]


@pytest.mark.parametrize("guid", [" door 1", "door\u00a01"])
def test_odd_spaces_in_a_guid_are_kept_with_a_warning(read, guid):
    result = read("\n".join(json.dumps({"entities": [{"guid": each}]}) for each in ("door 1", guid)))
    assert result.sightings[1] == {"guid": guid}
    assert result.warnings.endswith("count as part of it: line 2")


def test_codes_and_positions_are_no_readings(read):
    assert read("time,code\n10,7\n", "entities=code").sightings == [{"label": "7"}]
    assert read("time,room,x,y\n10,Loft,1.5,2\n").sightings == []


@on_sqlite
@pytest.mark.parametrize("options", ["", "--map time=_time", "--map entities=_field"])
def test_influx_has_an_entity_for_each_series_and_its_window_is_no_end(mem, ingest, read, options):
    another = "\n#datatype,string\n,result,table,_field,_value,_time,_measurement\n"
    another += f",,2,rpm,90,{DAY}T07:00:00Z,fan\n"
    assert ingest(INFLUX + another, options)["observed"] == 4
    assert states(mem, "amps") == [("05:00", 7), ("06:00", 2.5)]
    assert (states(mem, "volts"), states(mem, "rpm")) == ([("05:00", 7)], [("07:00", 90)])
    assert not any("end_time" in each for each in read(INFLUX).observations)


def test_influx_may_be_pivoted_or_written_by_home_assistant(read):
    pivoted = read(f",result,table,_time,_measurement,site,volts\n,,0,{DAY}T05:00:00Z,power,shed,7\n")
    assert pivoted.sightings == [{"label": "volts", "guid": "power/shed/volts", "state": 7}]
    plain = read(f",result,table,_time,_value,_field,_measurement,entity_id\n,,0,{DAY},7,value,V,shed\n")
    assert plain.sightings == [{"label": "shed", "guid": "shed", "state": 7}]


@on_sqlite
@pytest.mark.parametrize("options", ["", "--map entities=attributes.friendly_name"])
def test_home_assistant_s_minimal_history_has_its_friendly_names(mem, ingest, options):
    ingest(HISTORY, options)
    assert states(mem, "Garage") == states(mem, "cover.c4") == [("05:00", "open"), ("06:00", "closed")]


def test_a_state_does_not_take_the_entity_of_another_list(read):
    assert len(read(json.dumps([[HISTORY[0][0]], [HISTORY[0][1]]])).observations) == 1


def test_a_log_that_ends_in_a_bounce_leaves_its_last_state(mem, ingest):
    rows = [f"Gate,{state},{DAY}T05:00:0{at * 0.3:.1f}Z\n" for at, state in enumerate(["on", "off"] * 2)]
    ingest(f"sensor,state,time\nGate,off,{DAY}T04:00:00Z\n" + "".join(rows))
    assert mem.where("Gate").state == "off"


def test_states_stay_text_when_the_hint_is_followed(mem, ingest):
    log = f"time,sensor,state\n{DAY} 05:00,Badge,007\n{DAY} 06:00,Badge,2.1\n{DAY} 07:00,Badge,2.10\n"
    assert "'007' was read as the number 7; --text-states" in warnings(ingest(log, "--dry-run"))
    ingest(log, "--text-states")
    assert states(mem, "Badge") == [("05:00", "007"), ("06:00", "2.1"), ("07:00", "2.10")]
    assert mem.where("Badge").state == "2.10"
    assert [each.state for each in mem.timeline("Badge", state="2.10")] == ["2.10"]


ASKED, ANSWERED = {"role": "user", "content": "Is it dry?"}, {"role": "assistant", "content": "Not yet."}
PARTS = [{"type": "image", "url": "a.png"}, {"type": "text", "text": "Is it dry?"}]


def node(name, role, text):
    message = {"author": {"role": role}, "create_time": 1773032400, "content": {"parts": [text]}}
    return {"id": name, "message": message}


CHATS = {
    "content parts": json.dumps([ASKED | {"content": PARTS}, ANSWERED]),
    "a wrapper a line": "\n".join(json.dumps({"messages": [each]}) for each in (ASKED, ANSWERED)),
    "a deep wrapper": json.dumps({"ok": True, "result": {"turns": [ASKED, ANSWERED]}}, indent=1),
    "a wrapper over lines": f'{{"turns": [\n{json.dumps(ASKED)},\n{json.dumps(ANSWERED)}]}}',
    "a count after the list": json.dumps({"data": [ASKED, ANSWERED], "total": 2}),
    "a tree": json.dumps(
        {
            "mapping": {
                "root": {"id": "root", "message": None},
                "a": node("a", "user", "Is it dry?"),
                "b": node("b", "assistant", "Not yet."),
            }
        }
    ),
}


@pytest.mark.parametrize("form", CHATS)
def test_messages_are_found_however_they_are_wrapped(read, form):
    result = read(CHATS[form])
    assert (said(result), result.bad) == ([("user", "Is it dry?"), ("assistant", "Not yet.")], [])


def test_records_take_what_their_wrapper_says_of_them(read):
    talk = {"uuid": "t9", "created_at": 50, "chat": [ASKED, ANSWERED | {"created_at": 60}]}
    result = read(json.dumps([talk]))
    assert [(each["stream"], each["time"][14:19]) for each in result.observations] == [
        ("t9", "00:50"),
        ("t9", "01:00"),
    ]


def test_a_place_in_degrees_is_a_location(read):
    places = {"locations": [{"latitudeE7": 481371234, "longitudeE7": -15750000, "timestamp": DAY}]}
    assert read(json.dumps(places)).observations[0]["location"] == "48.137, -1.575"


def test_a_path_reaches_into_objects_and_lists(read):
    record = json.dumps({"message": {"from": {"name": "Ida"}, "lines": ["Hi", "Bye"]}})
    assert said(read(record, "actor=message.from.name", "text=message.lines.1")) == [("Ida", "Bye")]
    with pytest.raises(InvalidInput, match="names no column"):
        read(record, "text=message.line")
    with pytest.raises(InvalidInput, match="leads to no records"):
        read(record, records="message.to")


@on_sqlite
def test_a_record_with_nothing_to_store_is_counted_and_skipped(ingest):
    result = ingest([{"ts": "10.5", "user": "U7", "text": "Done?"}, {"ts": "20.5", "text": "", "files": []}])
    assert (result["observed"], result["files"][0]["empty"]) == (1, 1)
    assert "skipped 1 of 2 rows, with nothing to store" in warnings(result)


@on_sqlite
@pytest.mark.parametrize(
    "content",
    [
        f"{DAY} 05:30:00,Oven,hot\n{DAY} 06:00:00,Oven,off\n",
        f"{DAY} 05:30:00 Oven hot\n{DAY} 06:00:00 Oven off\n",
        f"{DAY};05:30;Oven;hot\n{DAY};06:00;Oven;off\n",
        f"Zeit (Ort),Gerät,Lage\n{DAY} 05:30,Oven,hot\n{DAY} 06:00,Oven,off\n",
        f"time,what,how\n{DAY} 05:30,Oven,hot\n{DAY} 06:00,Oven,off\n",
        "offset,what,how\n00:30:00,Oven,hot\n01:00:00,Oven,off\n",
        "time,sensor,state\n00:30:00,Oven,hot\n60:00.0,Oven,off\n",
    ],
)
def test_following_a_refusal_s_advice_reads_the_table(mem, ingest, content):
    advice = options_in(refusal(ingest, content)).replace("--skip-bad leaves", "")
    ingest(content, advice.replace("TIME", f"{DAY}T05:00"))
    assert states(mem, "Oven") == [("05:30", "hot"), ("06:00", "off")]


@on_sqlite
@pytest.mark.parametrize(
    "content", [f"Zeit,Oven\n{DAY} 05:30,180.5\n", {"time": f"{DAY} 05:30", "Oven": 180.5}]
)
def test_following_the_advice_on_a_column_of_numbers_gives_readings(mem, ingest, content):
    ingest(content, options_in(refusal(ingest, content).partition("Keep it")[0]))
    assert states(mem, "Oven") == [("05:30", 180.5)]


@on_sqlite
@pytest.mark.parametrize(
    ("content", "hint"),
    [
        (f"time,device,heat\n{DAY} 05:30,Oven,180.5\n", "to read columns as sensors, (.*)"),
        (f"Zeit,sensor,value\n{DAY} 05:30,heat,180.5\n", "present one; use (.*)"),
        ({"sensor": "heat", "log": [{"time": f"{DAY} 05:30", "value": 180.5}]}, "'log', add (.*)"),
    ],
)
def test_following_a_warning_s_advice_gives_the_readings(mem, ingest, content, hint):
    ingest(content, re.search(hint, warnings(ingest(content, "--dry-run")))[1])
    assert states(mem, "heat") == [("05:30", 180.5)]


@on_sqlite
@pytest.mark.parametrize("first", ["turns", "data"])
def test_several_lists_stop_and_ask(ingest, first):
    content = {first: [ASKED, ANSWERED], "drafts": [ASKED]}
    assert ingest(content, re.search(r"--records \w+", refusal(ingest, content))[0])["observed"] == 2


def test_times_count_from_the_start_and_two_parts_need_their_unit(read):
    log = "start,end,event\n90,0:02:00.5,lift\n"
    (observation,) = read(log, start=f"{DAY}T05:00+01:00").observations
    assert (observation["time"][11:19], observation["end_time"][11:21]) == ("04:01:30", "04:02:00.5")
    assert "--time-unit s" in read("time,event\n01:30,lift\n", start=DAY).bad[0][1]
    assert read("time,event\n01:30,lift\n", start=DAY, time_unit="s").times == [f"{DAY}T00:01:30+00:00"]
    with pytest.raises(InvalidInput, match="--start noon"):
        read(log, start="noon")


@pytest.mark.parametrize("mapping", [[], ["time=1", "text=2"]])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            f"{DAY} 05:00:00.1 [WARN ] pump lost its state\n{DAY} 05:01:00.2 [INFO ] pump up\n",
            "free-text log",
        ),
        (f"[{DAY} 05:00:00] info: sent a,b,state\n[{DAY} 05:01:00] info: sent a,b\n", "free-text log"),
        ("19/03/26, 05:00 - Ida: It is dry\n19/03/26, 05:01 - Jon: Good\n", "free-text chat"),
        ("[19.03.26, 05:00:10] Ida: It is dry\n", "free-text chat"),
    ],
)
def test_free_text_is_refused_as_such(read, content, cause, mapping):
    with pytest.raises(InvalidInput, match=cause):
        read(content, *mapping)


@pytest.mark.parametrize("first", ["entity_id", "meter"])
def test_times_in_the_header_are_refused_as_such(read, first):
    with pytest.raises(InvalidInput, match=rf"line 1: the table is wide.*melt\(\['{first}', 'unit'\]"):
        read(f"{first},unit,{DAY}T05:00:00Z,{DAY}T06:00:00Z\ngas,m3,1,2\n")


@on_sqlite
def test_a_folder_stands_for_its_observations(mem, cli, tmp_path):
    with pytest.raises(InvalidInput, match="folder without an observations"):
        cli(mem, "ingest", tmp_path)
    (tmp_path / "observations.jsonl").write_text('{"time": 10, "location": "Loft"}\n')
    assert cli(mem, "ingest", tmp_path)["observed"] == 1


@on_sqlite
def test_import_says_which_encoding_it_assumed(mem, cli, tmp_path):
    record = '{"node_id": "n1", "node_type": "location", "label": "Küche"}\n'
    (tmp_path / "nodes.jsonl").write_bytes(record.encode("cp1252"))
    assert "read as Windows-1252, which gives 'Küche'" in cli(mem, "import", tmp_path)["warnings"][0]


# The ids that the first version gave these files' rows.
EARLIER_IDS = {
    "rooms": ["row-0859d4c7d3b842a596511f16", "row-4fc19b95ad6afb0b64316a8f", "row-58b13f20ac428319312efdc3"],
    "influx": [
        "row-a2d647a4820963666bd174ea",
        "row-a2d647a4820963666bd174ea-2",
        "row-0728f4ea506526b226f10690",
    ],
    "history": ["row-826fdd444bc51ef36889f660"],
    "apostrophe": ["row-e80dd68eac466643d4d34fbf"],
}
STORED_EARLIER = {
    "rooms": (ROOMS, 3),
    "influx": (INFLUX, 3),
    "history": (json.dumps(HISTORY[0][:1]), 1),
    "apostrophe": (f"time,sensor,state\n{DAY},Ida\u2019s lamp,1.50\n", 1),
}


@pytest.mark.parametrize("name", STORED_EARLIER)
def test_rows_that_format_1_stored_under_a_plainer_reading_count_once(mem, ingest, name):
    content, rows = STORED_EARLIER[name]
    for key in EARLIER_IDS[name]:
        mem.observe(id=key, time=0, location="Loft")
    result = ingest(content)
    assert (result["observed"], result["duplicates"]) == (0, rows)

"""Whatever a file holds, it is read or refused with a cause, and no row goes missing."""

import contextlib
import csv
import json
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem.core.errors import InvalidInput
from graphmem.exchange.ingest.formats.logs import cells
from graphmem.exchange.ingest.formats.logs.timestamps import Clock
from graphmem.exchange.ingest.source import Undecided

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def made_of(*pieces, most=10):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


TIME_PIECES = [
    "2026",
    "9999",
    "0",
    "1",
    "03",
    "31",
    "٣",
    "²",
    "9" * 30,
    *"-/.:, TZ+",
    "e9",
    "PM",
    "Feb",
    "GMT",
]
CELL_PIECES = [
    *"01.,-+ '[]{}\"%:\\\0",
    "234",
    "e99",
    "°C",
    "kWh",
    "٣",
    "²",
    "nan",
    "None",
    "\u0301",
    "9" * 400,
]
CELLS = ["", "1", "2", "²", "2.5", "on", "start", "time", "room", "value", "sensor", "x", "08:00", "PM", '"']
CELLS += ["2026-03-09", "2026-03-09 08:00", "_time", "_field", "_value", "result", "table", "#group", "--"]
KEYS = ["a", "b", "id", "time", "text", "content", "parts", "message", "data", "state", "entity_id"]
KEYS += ["attributes", "friendly_name", "author", "entities", "latitudeE7", "longitudeE7", "create_time"]

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "a", "10"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=12,
)


@seeded
@given(
    value=made_of(*TIME_PIECES) | st.floats() | st.integers(),
    unit=st.sampled_from([None, "s", "ns", "days"]),
    origin=st.sampled_from([None, datetime(2026, 3, 9, tzinfo=UTC)]),
)
def test_any_time_is_a_moment_or_has_a_cause(value, unit, origin):
    with contextlib.suppress(Undecided):
        try:
            assert Clock(UTC, lambda: [value], None, unit, origin).start(value).tzinfo is UTC
        except ValueError as error:
            assert "not a date and time" in str(error) or "outside the years" in str(error)


@seeded
@given(made_of(*CELL_PIECES))
def test_any_cell_is_a_state_and_a_list(cell):
    assert isinstance(cells.Numbers(tuple, decimal_comma=False).state(cell), str | float | None)
    assert isinstance(cells.items(cell, several=True), list)


@seeded
@given(
    rows=st.lists(st.lists(st.sampled_from(CELLS), max_size=5), max_size=5),
    separator=st.sampled_from([",", "\t", " ", "  "]),
    mapping=st.sampled_from(
        [[], ["time=1"], ["time=1", "entities=2"], ["time=2", "readings=3"], ["state=x"]]
    ),
)
def test_any_table_is_read_or_refused(read, rows, separator, mapping):
    with contextlib.suppress(InvalidInput):
        result = read("\n".join(map(separator.join, rows)), *mapping)
        assert len(result.observations) + len(result.bad) + result.empty <= len(rows)


@seeded
@given(st.lists(st.lists(st.sampled_from(CELLS[:12]), min_size=2, max_size=2), min_size=1, max_size=6))
def test_every_row_without_a_header_is_stored_or_counted(read, rows):
    log = "".join(f"2026-03-09 08:0{at},{entity},{state}\n" for at, (entity, state) in enumerate(rows))
    result = read(log, "time=1", "entities=2", "state=3")
    assert len(result.observations) + len(result.bad) + result.empty == len(rows)


@seeded
@given(
    value=json_values,
    indent=st.sampled_from([None, 0]),
    mapping=st.sampled_from([[], ["text=a.b"], ["entities=a.0"], ["readings=a.*"]]),
    records=st.sampled_from([None, None, "a", "data.*"]),
    text_states=st.booleans(),
)
def test_any_nested_json_is_read_or_refused(read, value, indent, mapping, records, text_states):
    with contextlib.suppress(InvalidInput):
        result = read(json.dumps(value, indent=indent), *mapping, records=records, text_states=text_states)
        assert result.observations or result.bad or result.warnings


def test_quotes_that_never_close_are_searched_once(read, monkeypatch):
    parsed, reader = [], csv.reader

    def counting(lines, **dialect):
        return reader((parsed.append(line) or line for line in lines), **dialect)

    monkeypatch.setattr(csv, "reader", counting)
    assert len(read("time,text\n" + '1",a,"b\n' * 600).bad) == 600
    assert len(parsed) < 20 * 600

import contextlib
import csv
import gzip
import io
import json
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem.core.errors import InvalidInput
from graphmem.exchange.ingest.formats.logs import json_rows

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

words = st.text("abcxyzéñÜ", min_size=1, max_size=6).map(str.title)
labels = st.lists(words, min_size=1, max_size=3).map(" ".join)
awkward = st.text("ab é,;|\t\"'\n#-", max_size=12).map(lambda text: f"x{text}y")
moments = st.datetimes(datetime(1980, 1, 1), datetime(2060, 1, 1)).map(lambda at: at.replace(microsecond=0))
SPELLINGS = [
    datetime.isoformat,
    lambda at: f"{at:%d/%m/%Y %H:%M:%S}",
    lambda at: f"{at:%d.%m.%y %H:%M:%S}",
    lambda at: f"{at:%d-%b-%Y %I:%M:%S %p}",
    lambda at: f"{at:%Y/%m/%d %H:%M:%S}",
    lambda at: f"{at.replace(tzinfo=UTC).timestamp():.0f}",
    lambda at: f"{at.replace(tzinfo=UTC).timestamp() * 1000:.0f}",
]


def logs(texts):
    return st.lists(st.tuples(moments, labels, texts), min_size=1, max_size=8)


def as_table(rows, separator=",", spell=datetime.isoformat, **dialect):
    out = io.StringIO()
    table = [("Time", "Room", "Message"), *((spell(at), room, text) for at, room, text in rows)]
    csv.writer(out, delimiter=separator, **dialect).writerows(table)
    return out.getvalue()


def expected(rows):
    return [(f"{at.isoformat()}+00:00", room, text) for at, room, text in sorted(rows)]


def found(result):
    assert result.bad == []
    assert result.times == sorted(result.times)
    return sorted((each["time"], each["location"], each["text"]) for each in result.observations)


@seeded
@given(
    rows=logs(awkward),
    separator=st.sampled_from(",;\t|"),
    spell=st.sampled_from(SPELLINGS),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
    title=st.sampled_from(["", "Events, by time\r\n\r\n"]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_any_table_reads_back_as_it_was_written(read, rows, separator, spell, quoting, encoding, title, pack):
    content = pack((title + as_table(rows, separator, spell, quoting=quoting)).encode(encoding))
    assert found(read(content, day_first=True)) == expected(rows)


@seeded
@given(rows=logs(labels), gap=st.integers(2, 5), dashes=st.booleans())
def test_any_aligned_text_reads_back_as_it_was_written(read, rows, gap, dashes):
    table = [("Start time", "Room", "Message"), *((str(at), room, text) for at, room, text in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    table[1:1] = [["-" * width for width in widths]] * dashes
    lines = ((" " * gap).join(map(str.ljust, row, widths)) for row in table)
    assert found(read("\n".join(lines))) == expected(rows)


@seeded
@given(
    rows=logs(st.text(min_size=1).map("x{}".format)),
    indent=st.sampled_from([None, 1]),
    size=st.integers(1, 40),
)
def test_a_json_array_reads_the_same_wherever_its_window_ends(read, rows, indent, size):
    records = [{"time": at.isoformat(), "location": room, "text": text} for at, room, text in sorted(rows)]
    usual, json_rows.PIECE_CHARACTERS = json_rows.PIECE_CHARACTERS, size
    try:
        assert found(read(json.dumps(records, indent=indent, ensure_ascii=False))) == expected(rows)
    finally:
        json_rows.PIECE_CHARACTERS = usual


@seeded
@given(rows=logs(labels), more=logs(labels), copies=st.integers(1, 3), spell=st.sampled_from(SPELLINGS))
def test_a_log_keeps_its_ids_when_it_grows_or_is_saved_again(read, rows, more, copies, spell):
    before = read(as_table(rows * copies)).ids
    after = read(as_table(more + rows * copies, ";", spell), day_first=True).ids
    assert len(set(before)) == len(rows) * copies
    assert set(before) < set(after)
    assert len(set(after)) == len(before) + len(more)


@seeded
@given(
    rows=logs(labels), at=st.integers(0, 8), junk=st.sampled_from(["oops", "soon,A,b", '1,A,"b', "1,A,b,c"])
)
def test_one_bad_line_is_reported_at_its_place_and_costs_no_other(read, rows, at, junk):
    lines = as_table(rows).splitlines()
    at = min(at + 1, len(lines))
    result = read("\n".join([*lines[:at], junk, *lines[at:]]))
    assert [line for line, _ in result.bad] == [at + 1]
    assert len(result.observations) == len(rows)


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["label", "guid", "state", "x"]), inner, max_size=3)
    ),
    max_leaves=5,
)
KEYS = ["time", "end_time", "date", "id", "location", "entities", "entity_id", "state", "text", "properties"]


@settings(seeded, max_examples=200)
@given(records=st.lists(st.dictionaries(st.sampled_from(KEYS), values, max_size=4), min_size=1, max_size=3))
def test_any_json_record_is_stored_or_counted(read, records):
    content = "\n".join(map(json.dumps, [{"location": "Hall"}, *records]))
    result = read(content, lookup="sensor,name,room,0\n0,Door,Hall,shut\n", time_unit="s", day_first=True)
    assert len(result.observations) + len(result.bad) + result.empty == 1 + len(records)


@settings(seeded, max_examples=200)
@given(
    start=st.sampled_from([b"", b"time,room,sensor,state\n", b"time\ttext\n", b"time  room\n", b"[", b"{"]),
    rest=st.binary(max_size=60) | st.text('0123456789-/:.,\t"{}[]\n TZ+eE', max_size=60).map(str.encode),
)
def test_any_bytes_are_read_or_refused_with_a_cause(read, start, rest):
    with contextlib.suppress(InvalidInput):
        result = read(start + rest)
        assert all(line >= 1 and cause for line, cause in result.bad)

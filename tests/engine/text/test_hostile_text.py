"""Text and traces that are odd or huge get an answer or a clear refusal, at a cost that fits their size."""

import subprocess
import sys
import unicodedata
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphmem
from graphmem.core.normalisation import normalise
from graphmem.engine.text.dates import dates_in

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

MARKS = "\u0301\u0316\u0327\u0344\u0f73\u0f81\uff9e\u3099\u034f\u09be\u0b57\u00a8\u2260\U0001f600"
marked = st.lists(
    st.text("ae\u1e69\u09c7\u304b\uac00 ", max_size=2) | st.text(MARKS, min_size=30), max_size=4
)


@seeded
@given(marked.map("".join), st.sampled_from(["NFC", "NFKC", "NFKD"]))
def test_sorting_accents_first_changes_no_normal_form(text, form):
    assert normalise(form, text) == unicodedata.normalize(form, text)


DATE_WORDS = """0 1 00 29 31 39 999 ٣ ² 1900 2024 2199 2024-02-30 2024/13/01 2024-1-1t25:00z 2024年2月29日 3rd
may feb sept. december of the in during last past this next a few couple twelve day days weekend week month
years ago back monday tues thurs yesterday night tomorrow morning , - İ"""


@seeded
@given(st.lists(st.sampled_from(DATE_WORDS.split()), max_size=40).map(" ".join), st.dates())
def test_any_words_on_any_day_give_only_spans_that_go_forward(text, today):
    for dated in dates_in(text, today):
        assert dated.first < dated.end and dated.words in text.lower()


KEYS = """role content type name id tool_calls function function_call arguments input output call_id
tool_call_id text is_error status error errors event_type tool_name code message"""
WORDS = """user assistant tool function tool_use tool_result function_call function_call_output thinking text
tool_call error error_event response Error:x {"error":{}} {"error":"\\ud800"} {"a":NaN} [1 a='b"""
keys = st.sampled_from(KEYS.split())
values = st.recursive(
    st.sampled_from([None, True, 0, 404, 1.5, "", " ", "\ud800", *WORDS.split()]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=6,
)
CALL = {"id": "1", "function": {"name": "pay", "arguments": '{"to": "Ana"}'}}
SOUND = [
    {"role": "user", "content": "Pay"},
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "Error: no"},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "is_error": True}]},
    {"type": "function_call", "call_id": "1", "name": "pay"},
    {"type": "function_call_output", "call_id": "1"},
    {"event_type": "tool_call", "tool_name": "pay"},
    {"event_type": "error"},
]
damaged = st.builds(dict.__or__, st.sampled_from(SOUND), st.dictionaries(keys, values, max_size=2))


def test_a_damaged_trace_is_read_or_refused(local):
    @seeded
    @given(st.lists(damaged, min_size=1, max_size=4))
    def read(trace):
        with suppress(graphmem.InvalidInput):
            local.reflect("Pay", trace).model_dump_json()
        with suppress(graphmem.InvalidInput):
            local.context("Pay", messages=trace, pending_call=trace[0]).model_dump_json()
        with suppress(graphmem.InvalidInput):
            local.context("Pay", messages=trace).model_dump_json()

    read()


@pytest.mark.parametrize(
    "result",
    ['{"error": "half \\ud800"}', '{"error": "x", "code": "\\ud800"}', '{"error": " ", "code": " "}'],
)
def test_an_odd_error_inside_a_result_s_json_is_still_a_failure(local, result):
    trace = [SOUND[1], SOUND[2] | {"content": result}]
    assert local.reflect("Pay", trace).outcome == "failure"


# At a quadratic cost these take minutes, and otherwise a second or two each.
HUGE = """
import contextlib, resource
import graphmem
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
mem = graphmem.open(":memory:")
for marks in ("\\u0301\\u0316", "\\u0f73", "\\uff9e\\u0301"):
    text = "Ana a" + marks * (300_000 // len(marks))
    mem.remember(text, about=["Ana"])
    mem.recall(text)
    assert mem.forget(entity="Ana").notes == 1
with contextlib.suppress(graphmem.InvalidInput):
    mem.observe(entities=[{"label": "meter", "state": "1" * 300_000 + "x"}])
steps = [
    {"event_type": "tool_call", "tool_name": "p", "content": [f"a {n} {i}" for i in range(5)], "error": "No"}
    for n in range(10_000)
]
assert mem.reflect("Pay", steps).lessons[0].times == 10_000
"""


def test_huge_input_is_handled_under_a_cap_on_processor_time():
    pytest.importorskip("resource")
    subprocess.run([sys.executable, "-c", HUGE], check=True)


FUZZ = """
import contextlib, datetime, random, resource
from graphmem import InvalidInput
from graphmem.engine.text.periods import periods_in
from graphmem.exchange.ingest.formats.markdown import sections_of
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
MARKDOWN = "---\\n,--a: x\\n,tags: ,&a ,*a ,[,],[[,]],(,![,[a]: b\\n,|a,|-,\\n,> ,- ,# ,`,<a ,*, ,a"
TIMES = "1 ,1.5 ,3 may ,twenty ,and ,a half ,hours ,ago ,last ,to ,3 pm ,monday ,2026-01-06t14:00,+02"
rng, now = random.Random(1), datetime.datetime(2026, 3, 11, tzinfo=datetime.UTC)

def texts(pieces):
    for _ in range(25):
        runs = ("".join(rng.choices(pieces.split(","), k=3)) * rng.choice([1, 40, 200]) for _ in range(3))
        yield "".join(runs)

wide = ("|a" * 250 + "|\\n" + "|-" * 250 + "|\\n" + "a\\n" * 250 + "\\n") * 60
for text in (wide, "--a: x\\n" * 200, *texts(MARKDOWN)):
    sections_of("---\\na: b\\n" + text, "a.md")
for text in texts(TIMES):
    with contextlib.suppress(InvalidInput):
        periods_in(text, now, datetime.UTC)
"""


def test_runs_of_markup_and_of_time_words_are_read_under_a_cap_on_time_and_memory():
    pytest.importorskip("resource")
    subprocess.run([sys.executable, "-c", FUZZ], check=True)

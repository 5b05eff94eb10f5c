"""What a kept space holds from format 3 on. Whatever is newly stored gets a few lines in each function."""

from tests.households import at
from tests.promises.since_format_2 import ingest_log

SAFE_LOG = f"time,sensor,value\n{at(days=50):%FT%T},Keypad,4711\n"
FORGOTTEN = {"id": "code", "time": at(days=50), "stream": "safe", "text": "The code is 4711"}


def fill(mem, store):
    mem.observe(**FORGOTTEN)
    mem.forget(note="code")
    # A row's tombstone, paced repeats, an inherited place and a section with tags.
    ingest_log(store, mem.name, SAFE_LOG)
    mem.forget(entity="Keypad")
    mem.observe(time=at(days=51), stream="shed", location="Shed")
    pump = {"label": "Pump", "state": "on"}
    mem.observe_many(
        {"time": at(n, days=51), "stream": "shed", "entities": ["Rake", pump]} for n in range(1, 9)
    )
    # A unit, a state class, and the sums of thinned readings.
    rain = {"label": "Rain", "unit": "mm", "state_class": "amount"}
    mem.observe_many(
        {"time": at(10 * n, days=-9), "stream": "roof", "entities": [rain | {"state": n}]} for n in range(9)
    )
    mem.maintain(thin_after_days=1, now=at(days=-5))
    mem.remember_document("---\ntags: [garden]\n---\nOil the rake.", name="shed.md")
    mem.observe(id="tastes", time=at(days=51), stream="chat", actor="Bo", text="I likes jazz. I likes folk.")
    mem.facts.declare("works_at", single_valued=False)
    pip = {"event_type": "tool_call", "tool_name": "bash", "content": {"command": "pip install arrow"}}
    mem.reflect("Add a parser", [pip, {"role": "user", "content": "Never use pip."}], time=at(days=51))


def contents(mem):
    return {"rain": mem.measure("Rain", every="hour")}


def assert_usable(mem):
    """Last, since it changes what `contents` gives."""
    assert mem.observe(**FORGOTTEN).duplicate
    mem.forget(note="tastes")
    assert mem.facts.match("Bo", "likes") == []
    assert (
        "Never use pip" in mem.context(pending_call={"name": "bash", "input": {"command": "pip list"}}).text
    )

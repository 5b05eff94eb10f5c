from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

import graphmem
from tests.procedural.lessons.runs import ADVICE, Scripted, call, refund_run

embedded = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


def test_a_repeated_failure_strengthens_one_lesson_linked_to_each_run(mem):
    first = mem.reflect(task="Refund #W1042", trace=refund_run(), id="r1")
    second = mem.reflect(task="Refund #W77", trace=refund_run("#W77", "amex_3"), id="r2")
    assert first.outcome == "success" and first.stored and first.tags == ["refund_order"]
    assert second.id == first.id and second.importance > first.importance
    [lesson] = mem.lessons()
    assert (lesson.runs, lesson.memory_type) == (2, "reflection")
    assert not any(value in lesson.text for value in ("W77", "W1042", "amex", "visa", "paypal"))
    edges = mem.graph.get_edges_from(lesson.id)
    assert {edge.target_id for edge in edges if edge.edge_type == "derived_from"} == {"r1", "r2"}
    assert lesson.id in [note.id for note in mem.recall("refund card").notes]


def test_a_run_with_an_id_counts_once(mem):
    mem.reflect(task="Refund", trace=refund_run(), id="r1")
    again = mem.reflect(task="Refund", trace=refund_run(), id="r1")
    assert again.duplicate and again.lessons[0].runs == 1
    with pytest.raises(graphmem.Conflict):
        mem.reflect(task="Refund", trace=refund_run("#W2"), id="r1")


def test_concurrent_runs_are_counted_exactly(open_space):
    first = open_space()
    workers = [first, open_space(first.name)] * 3
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda mem: mem.reflect(task="Refund", trace=refund_run()), workers))
    assert [lesson.runs for lesson in first.lessons()] == [6]


def test_steps_and_an_error_object_teach_a_lesson(mem):
    error = {"error_code": "TOOL_TIMEOUT", "error_category": "network", "error_message": "no answer in 30 s"}
    steps = [
        {"event_id": "e1", "event_type": "tool_call", "tool_name": "fetch", "at": datetime(2026, 1, 1)},
        {"event_id": "e2", "event_type": "error", "tool_name": "fetch", "error": error},
    ]
    learned = mem.reflect(task="Get the weather", trace=steps, error=error)
    assert (learned.outcome, learned.tags) == ("timeout", ["fetch", "network"])
    assert learned.reflection_text == "fetch failed 1 time in 1 run: no answer in … s (TOOL_TIMEOUT)."


def test_forgetting_a_run_rebuilds_its_lesson_from_the_rest(mem):
    mem.reflect(task="Refund", trace=refund_run(), actor="Ana", time="2026-02-01")
    before = mem.lessons()
    advice = ADVICE | {"strategy_text": "Always ask about the zebra first."}
    mem.reflect(task="Refund", trace=refund_run(), stream="bo", llm=Scripted(advice), time="2026-02-02")
    mem.maintain(now="2026-02-02T01:00")
    assert ["zebra" in lesson.text for lesson in mem.lessons()] == [True, True]
    mem.forget(stream="bo")
    assert mem.lessons() == before and not mem.recall("zebra").notes
    mem.forget(actor="Ana")
    assert mem.lessons() == [] and mem.check().problems == []


@embedded
def test_what_is_unimportant_is_not_stored(mem):
    assert not mem.reflect(task="Chat", trace=[{"role": "user", "content": "Hi"}], outcome="failure").stored
    slight = mem.reflect(task="Refund", trace=refund_run(), llm=Scripted(ADVICE | {"importance": 0.29}))
    assert not slight.stored and slight.importance == 0.29
    assert mem.graph.get_nodes_by_type("note") == []


@pytest.mark.parametrize(
    ("lessons", "kinds"),
    [
        ({}, ["reflection", "strategy"]),
        ({"mode": "lite"}, ["reflection"]),
        ({"mode": "off"}, []),
        ({"mode": "lite", "successes": True, "failures": False}, ["strategy"]),
    ],
)
def test_the_mode_decides_what_is_learned(open_space, lessons, kinds):
    mem = open_space(settings={"lessons": lessons})
    mem.reflect(task="Refund", trace=refund_run())
    mem.reflect(task="Track", trace=call("find", "ok") + call("track", "ok"), outcome="success")
    assert [lesson.memory_type for lesson in mem.lessons()] == kinds


def test_a_model_words_the_lesson_but_its_values_are_masked(mem):
    advice = ADVICE | {"strategy_text": "Do not use visa_7781 as the card.", "tags": ["refunds", "#W1042"]}
    llm = Scripted(advice)
    learned = mem.reflect(task="Refund", trace=refund_run(), llm=llm)
    assert learned.strategy_text == "Do not use … as the card." and learned.warning is None
    assert (learned.importance, learned.confidence, learned.tags) == (0.8, 0.9, ["refund_order", "refunds"])
    again = mem.reflect(task="Refund", trace=refund_run("#W5"), llm=Scripted(ADVICE | {"importance": 0.4}))
    assert again.id == learned.id and again.importance > 0.8


@embedded
def test_failure_and_success_have_their_own_prompts(mem):
    llm = Scripted(f"On track({{}}):\n```json\n{Scripted(ADVICE).generate('')}\n```")
    for outcome in ("failure", "failure", "success"):
        assert mem.reflect(task="Track", trace=call("track", "ok"), outcome=outcome, llm=llm).stored
    assert "root cause" in llm.prompts[0] and "what made it work" in llm.prompts[2]
    assert [lesson.runs for lesson in mem.lessons()] == [2, 1]


@embedded
@pytest.mark.parametrize("answer", [ConnectionError("down"), "I like trains", ADVICE | {"importance": 7}, {}])
@pytest.mark.parametrize(("trace", "stored"), [(refund_run(), True), (call("track", "ok"), False)])
def test_when_the_model_fails_the_run_is_kept_and_the_caller_is_told(mem, answer, trace, stored):
    learned = mem.reflect(task="Refund", trace=trace, outcome="failure", llm=Scripted(answer))
    assert "rules were used" in learned.warning and learned.stored == stored
    assert mem.graph.get_node(learned.run_id).properties["trace"] == trace


@pytest.mark.parametrize(
    "run",
    [
        {"task": "t"},
        {"task": " ", "error": "x"},
        {"task": "t", "outcome": "meh"},
        {"task": "t", "trace": [*refund_run(), {"event_type": "dance"}]},
        {"task": "t", "trace": call("a", "Error: \ud83d")},
        {"task": "t", "error": "half \ud83d"},
        {"task": "t", "error": {}},
    ],
)
@pytest.mark.parametrize("store", ["sqlite", "http"], indirect=True)
def test_a_bad_run_is_refused_and_nothing_is_written(mem, run):
    with pytest.raises(graphmem.InvalidInput):
        mem.reflect(**run)
    assert mem.lessons() == []

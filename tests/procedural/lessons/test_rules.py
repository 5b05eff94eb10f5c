import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.chat import ChatCompletionMessage

from graphmem.core.advice import Outcome
from graphmem.core.errors import InvalidInput
from graphmem.procedural.lessons.aggregation import Aggregate
from graphmem.procedural.lessons.evaluator import evaluate
from graphmem.procedural.lessons.masking import Masker
from graphmem.procedural.lessons.rules import find
from graphmem.procedural.traces.runs import RunError
from graphmem.procedural.traces.trace import read_trace
from tests.procedural.lessons.runs import call, refund_run


def findings(items, outcome=Outcome.FAILURE, task="Help"):
    trace = read_trace(items)
    return find(task, trace, outcome, Masker(trace, task))


def test_a_lesson_says_which_call_failed_how_how_often_and_what_worked():
    runs = refund_run(), refund_run("#W9", "amex_3")
    aggregate = Aggregate.of([found for run in runs for found in findings(run, Outcome.SUCCESS)])
    assert aggregate.text == (
        "refund_order failed 2 times in 2 runs: card … was not used for order …. "
        "What worked: call get_order, then retry with different card."
    )


@pytest.mark.parametrize(
    ("message", "arguments", "problem"),
    [
        ("Error: no shop in springfield", {"city": "Springfield"}, "no shop in …"),
        ("Error: no such user", {"confirm": "no"}, "no such user"),
        ("Error: non-pending order is final", {"status": "pending"}, "non-pending order is final"),
        ("Error: Okafor has no seat", {"who": {"name": "Ada Okafor"}}, "… has no seat"),
        ("Error: ask Ada Okafor or ada@shop.test", {}, "ask … or …"),
        ("Error: booking QWERTY at 10:30 costs $1,200.50", {}, "booking … at … costs …"),
        ("Error: no key 'blue heron' in /home/ada/x.txt", {}, "no key … in …"),
        ("Error: GET https://shop.test/u/ada gave HTTP 503", {}, "GET … gave HTTP 503"),
        ("Error: job 9f1c2e3a-77b0-4c1d of ada_okafor died", {}, "job … of … died"),
        ("TypeError: missing argument 'order_id'", {}, "TypeError: missing argument 'order_id'"),
        ("Order W12 not found", {}, "Order … not found"),
        ("Error: Too Many Requests", {}, "Too Many Requests"),
        ("Error: 用户张伟不存在", {"name": "张伟"}, "用户…不存在"),
        ("Error: сеть для Ивана закрыта", {}, "сеть для … закрыта"),
        ({"error": {"code": "no_stock", "message": "Only 2 left"}}, {}, "Only … left (no_stock)"),
        ({"success": False, "message": "locked"}, {}, "locked"),
        ("Traceback (most recent call last):\n  File \"a.py\"\nKeyError: 'ada'", {}, "KeyError: …"),
    ],
)
def test_a_problem_is_told_without_its_values(message, arguments, problem):
    assert [found.problem for found in findings(call("act", message, **arguments))] == [problem]


def test_a_title_elsewhere_in_the_run_does_not_split_a_lesson():
    failure = call("pay", "Error: gift card is empty")
    titles = [{"role": "user", "content": "Use my Gift Card"}, *call("item", {"name": "Gift Card"})]
    assert findings(titles + failure)[0].key == findings(failure)[0].key


def test_a_name_from_an_earlier_result_is_masked():
    run = [*call("whoami", {"login": "heron"}), *call("push", "Error: heron may not push")]
    assert findings(run)[0].problem == "… may not push"


@pytest.mark.parametrize(
    "result",
    [
        "Error rate is 2%",
        "Failed logins: 3",
        "errors: 0",
        "Timeout: 30",
        "",
        {"error": None},
        {"id": 7, "status": "failed"},
        [{"error": "in a log"}],
    ],
)
def test_an_answer_about_errors_is_no_error(result):
    assert findings(call("read", result)) == []


def test_steps_teach_the_same_as_messages():
    error = {"error_message": "card visa_7781 was not used for order #W1042"}
    steps = [
        {
            "event_id": "1",
            "event_type": "tool_call",
            "tool_name": "refund_order",
            "content": "card='visa_7781'",
        },
        {"event_id": "2", "event_type": "error", "error": error},
        {"event_id": "3", "event_type": "tool call", "tool_name": "get_order"},
        {"event_id": "4", "event_type": "TOOL_CALL", "tool_name": "refund_order", "content": {"card": "p_1"}},
        {"event_id": "5", "event_type": "response", "content": "Done"},
    ]
    assert findings(steps, Outcome.SUCCESS) == findings(refund_run(), Outcome.SUCCESS)


def test_parallel_calls_and_sdk_objects_are_read():
    calls = [{"id": n, "type": "function", "function": {"name": n, "arguments": "{not json"}} for n in "ab"]
    run = [
        ChatCompletionMessage(role="assistant", tool_calls=calls),
        {"role": "tool", "tool_call_id": "b", "content": [{"type": "text", "text": "Error: locked"}]},
        {"role": "tool", "tool_call_id": "a", "content": "fine"},
    ]
    assert [found.tool for found in findings(run)] == ["b"]


def test_a_loop_is_a_failure_even_without_an_error():
    assert "repeated" in findings(call("search", "[]", q="tea") * 3)[0].problem


@pytest.mark.parametrize(
    ("run", "error", "outcome"),
    [
        (refund_run(), None, "success"),
        (call("a", "Error: no"), None, "failure"),
        (call("a", "Error: no") + call("b", "fine"), None, "partial"),
        (call("a", "Request timed out"), None, "timeout"),
        ([], RunError.model_validate(TimeoutError()), "timeout"),
        (call("a", "fine"), RunError(error_message="out of memory"), "error"),
        ([{"event_type": "error", "content": "crashed"}], None, "error"),
    ],
)
def test_the_evaluator_decides_the_outcome(run, error, outcome):
    assert evaluate(read_trace(run), error) == outcome


@pytest.mark.parametrize(
    "trace", ["text", [3], [{"event_type": "dance"}], [{"role": "x", "tool_calls": [{}]}]]
)
def test_a_malformed_trace_is_refused(trace):
    with pytest.raises(InvalidInput):
        read_trace(trace)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.from_regex(r"zq[A-Za-z0-9_@#.+(]{1,12}[a-z0-9]", fullmatch=True), st.text(max_size=20))
def test_no_argument_value_reaches_a_lesson(value, noise):
    run = call("act", f"Error: the thing {value} is gone {noise}", target=[{"deep": value}])
    assert value not in Aggregate.of(findings(run)).text

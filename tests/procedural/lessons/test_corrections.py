"""Lessons that do no harm: the user's corrections, runs that went wrong, and traces that aren't read."""

import pytest

from tests.procedural.lessons.runs import ADVICE, Scripted, call
from tests.procedural.lessons.test_commands import pending, ran

PUSHES = ran("git push origin main", "error: failed to push some refs", 1) + ran(
    "git push --force origin main"
)
TRACEBACK = "Traceback (most recent call last):\n  File \"app.py\", line 1\nKeyError: 'x'"


def user(text):
    return [{"role": "user", "content": text}]


def texts(mem):
    return " ".join(lesson.text for lesson in mem.lessons())


@pytest.mark.parametrize(
    ("after", "outcome"),
    [([], "failure"), (user("That wiped Bo's commits."), None), (user("No. Undo it"), "success")],
)
def test_a_run_that_failed_or_was_objected_to_recommends_nothing(local, after, outcome):
    local.reflect("Push", PUSHES + after, outcome)
    assert texts(local) == "`git push …` failed 1 time in 1 run: failed to push some refs."
    assert local.reflect("Push", ran("git push --force") + after, outcome).lessons == []


def test_a_correction_is_quoted_and_comes_first_before_that_command(mem):
    for _ in range(3):
        mem.reflect("Install", ran("pip install x", "ERROR: no x", 1) + ran("pip install -U x"))
    run = ran("pip install arrow") + user("No. We use uv here, never pip. Ask Bo.") + ran("uv add arrow")
    learned = mem.reflect("Add a parser", run, llm=Scripted(ADVICE))
    [lesson] = learned.lessons
    assert lesson.strategy_text == "They said: “We use uv here, never pip.”"
    for command in ("pip install x", "cd app && pip3 uninstall six"):
        assert mem.context(pending_call=pending(command)).lessons[0].id == lesson.id
    assert mem.context(pending_call=pending("git status")).lessons == []
    mem.forget(text="never pip")
    assert mem.notes.get(learned.run_id) is None
    assert "uv" not in texts(mem) and mem.check().ok


@pytest.mark.parametrize(
    ("run", "said", "then", "quote"),
    [
        (PUSHES + ran("git log"), "That wiped it. Never force push!", [], "Never force push!"),
        (ran("npm ci"), "Use pnpm instead", ran("pnpm i"), "Use pnpm instead"),
        (ran("rm -rf out"), "Don't do that again", [], "Don't do that again"),
        (ran("docker run x"), "Don't use `Docker` on host db7.", [], "Don't use docker on host …."),
        (call("send_email", "sent"), "Never send an email unasked.", [], "Never send an email unasked."),
        (ran("pip install x"), "Never pip with API_TOKEN=hunterxyz", [], "Never pip with API_TOKEN=…"),
        (ran("make"), "Don't make the button blue.", [], None),
        (ran("npm test"), "Use a bigger font.", [], None),
        (ran("npm test"), "Don't forget npm audit. Why don't we use npm more?", [], None),
        (call("cancel_order", "done"), "I don't want to cancel the order after all.", [], None),
    ],
)
def test_a_correction_is_a_rule_about_something_that_was_run(local, run, said, then, quote):
    lessons = local.reflect("Go on", run + user(said) + then).lessons
    quotes = [lesson.strategy_text for lesson in lessons if "corrected" in lesson.text]
    assert quotes == ([f"They said: “{quote}”"] if quote else [])


def test_no_as_an_answer_is_no_objection(local):
    asked = [{"role": "assistant", "content": "Anything else?"}]
    assert "What worked" in local.reflect("Go", ran("make") + asked + user("No.")).strategy_text


@pytest.mark.parametrize(
    ("failed", "later", "cure"),
    [
        ("npm install", "pnpm install", "run `pnpm install`"),
        ("pip install arrow", "uv add arrow", "run `uv add …`"),
        ("pytest", "uv run pytest", "run `uv run pytest`"),
        ("npm install", "pip install", None),
        ("npm install a", "pnpm add b", None),
    ],
)
def test_another_command_that_did_the_job_is_the_cure(local, failed, later, cure):
    advice = local.reflect("Go on", ran(failed, "Error: unsupported", 1) + ran(later)).strategy_text
    assert advice == f"What worked: {cure}." if cure else advice.startswith("Nothing")


def test_a_lesson_that_would_say_nothing_is_dropped(local):
    edit = call("edit", "done", path="app.py", old="a", new="b")
    learned = local.reflect("Fix", ran("python app.py", TRACEBACK, 1) + edit + ran("python app.py"))
    assert (learned.outcome, learned.lessons) == ("success", [])


def fenced(code, reply):
    return [{"role": "assistant", "content": f"Let me try.\n```\n{code}\n```"}, *user(reply)]


@pytest.mark.parametrize(
    ("run", "problem"),
    [
        (
            call("edit", "It was not applied.\nE999 IndentationError: bad indent"),
            "IndentationError: bad indent",
        ),
        (call("str_replace_editor", "No replacement was performed"), "No replacement was performed"),
        (call("submit", f"Output:\n{TRACEBACK}"), "KeyError"),
        (fenced("python app.py", TRACEBACK), "`python …` failed"),
        (fenced("edit 1:1\nx = (\nend", "Your edit has new syntax errors"), "edit failed"),
        ([{"type": "log", "message": each} for each in call("get", "Error: locked")], "locked"),
    ],
)
def test_a_traceback_or_a_refused_edit_gives_a_lesson(local, run, problem):
    learned = local.reflect("Fix", run)
    assert learned.outcome == "failure" and problem in learned.reflection_text


def test_a_trace_without_a_call_is_not_read(mem):
    with pytest.warns(UserWarning, match="not read"):
        learned = mem.reflect("Explain", fenced("ls -l", "Thanks!"))
    assert (learned.outcome, learned.stored) == ("not read", False)

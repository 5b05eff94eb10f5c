"""Lessons from real commands that failed, in the shapes in which command tools report them."""

import pytest

import graphmem
from tests.procedural.lessons.command_tools import RUNS, SHAPES, bare, envelope, steps, trace
from tests.procedural.lessons.runs import call

DETAILS = {"lessons": {"keep_details": True}}
# What each run's lesson says went wrong, and what mended it.
TAUGHT = {
    "missing module": ("No module named 'yaml'", "run `pip install pyyaml`, then run it again"),
    "traceback after a line": (
        "KeyError: 'sum'",
        "edit report.py (`print(row['sum'])` → `print(row['total'])`)",
    ),
    "pytest": ("assert 0 == 4", "edit calc.py (`return a - b` → `return a + b`), then run `pytest -q`"),
    "pytest in a pipe": ("assert 0 == 4", "run `sed -i 's/a - b/a + b/' calc.py`"),
    "node module": ("Cannot find module 'left-pad'", "run `npm install left-pad`"),
    "node error": ("TypeError: Cannot read properties of undefined", "edit main.js"),
    "gcc link": ("undefined reference to 'sqrt'", "run `gcc root.c -o root -lm`"),
    "gcc header": ("main.c: unknown type name 'bool'", "edit main.c (add `#include <stdbool.h>`)"),
    "rustc": ("immutable variable `n` (E0384)", "edit main.rs (`let n = 1;` → `let mut n = 1;`)"),
    "go": ('"os" imported and not used', 'edit main.go (remove `import "os"`)'),
    "javac": ("';' expected", "edit Main.java"),
    "tsc": ("not assignable to type 'number' (TS2322)", "edit sum.ts"),
    "python syntax": ("SyntaxError", "edit job.py"),
    "missing variable": ("KeyError: 'PORT'", "run `PORT=8000 python serve.py`"),
    "pytest collection": ("No module named 'shop'", "run `PYTHONPATH=src pytest tests`"),
    "unittest": ("1 != 2", "edit test_a.py"),
    "npm script": ("Missing script", "edit package.json"),
    "node test": ("strictly equal", "edit a.test.js"),
    "node import": ("Cannot find module", "edit a.mjs"),
    "make": ("is not a member of", "edit app.cpp (add `#include <vector>`)"),
    "cargo test": ("left == right", "edit lib.rs"),
    "java exception": ("ArrayIndexOutOfBounds", "run `java A hello`"),
    "not executable": ("Permission denied", "run `chmod +x run.sh`"),
    "no repository": ("not a git repository", "run `git init -q`"),
    "missing folder": ("cannot save", "run `mkdir -p out`"),
    "crash": ("Segmentation fault", "edit a.c (`int *p = 0;` → `int n = 0, *p = &n;`), then run it again"),
    "go module": ("main module", "run `go mod init demo`"),
}
# Only an exit code shows that these failed.
QUIET = ("missing folder", "crash", "go module")


@pytest.fixture(scope="module")
def memory():
    with graphmem.open(":memory:", settings=DETAILS) as mem:
        yield mem


@pytest.fixture
def detailed(memory):
    yield memory
    memory.erase()


def ran(command, output="", code=0):
    return envelope({"command": command, "stdout": output, "stderr": "", "code": code})


def pending(command):
    return {"name": "terminal", "arguments": {"command": command}}


@pytest.mark.parametrize("name", TAUGHT)
def test_a_lesson_names_its_fix_whatever_tool_ran_the_command(detailed, name):
    shapes = [shape for shape in SHAPES if name not in QUIET or shape not in (bare, steps)]
    for shape in shapes:
        assert detailed.reflect("Make it work", trace(name, shape)).outcome == "success"
    (lesson,), (problem, fix) = detailed.lessons(), TAUGHT[name]
    assert lesson.runs == len(shapes) and problem in lesson.reflection_text
    assert lesson.strategy_text.startswith(f"What worked: {fix}")


def test_each_of_two_failures_gets_its_own_fix(detailed):
    first, second = detailed.reflect("Run it", trace("two missing modules")).lessons
    assert first.strategy_text == "What worked: run `pip install tomli-w`, then run it again."
    assert second.strategy_text == "What worked: run `pip install six`, then run it again."


@pytest.mark.parametrize("shape", SHAPES)
def test_reading_about_errors_is_no_failure_and_another_command_no_recovery(detailed, shape):
    looked = detailed.reflect("Look around", trace("only looking", shape) + trace("only warnings", shape))
    assert looked.outcome == "success" and [lesson.memory_type for lesson in looked.lessons] == ["strategy"]
    stuck = detailed.reflect("Run it", trace("never mended", shape))
    assert stuck.outcome == "partial" and stuck.strategy_text.startswith("Nothing that followed worked")


@pytest.mark.parametrize(
    ("failed", "said", "later", "is_recovery"),
    [
        ("pytest", "1 failed in 1s", "pytest test_other.py", False),
        ("pytest", "1 failed in 1s", "pytest --collect-only", False),
        ("pytest", "FAILED tests/a.py::one\n1 failed in 1s", "pytest tests/a.py", True),
        ("pytest tests/a.py", "1 failed in 1s", "uv run pytest tests", True),
        ("npm test", "Tests:  1 failed, 1 total", "npm install", False),
        ("python test_a.py", "KeyError: 1", "python test_b.py", False),
        ("python a/main.py", "KeyError: 1", "python b/main.py", False),
        ("python - <<E\nimport yaml\nE", "KeyError: 1", "python - <<E\nprint(1)\nE", False),
        ("python a.py", "bash: python: command not found", "python3 ./a.py", True),
        ("yarn install", "bash: yarn: command not found", "npm install", True),
        ("pip install yaml", "ERROR: No matching distribution found for yaml", "pip install pyyaml", True),
        ("pip install yaml", "ERROR: No matching distribution found for yaml", "pip install flask", False),
    ],
)
def test_recovery_is_the_failed_thing_working(detailed, failed, said, later, is_recovery):
    learned = detailed.reflect("Go on", ran(failed, said, 1) + ran(later))
    assert (learned.outcome == "success", later in learned.strategy_text) == (is_recovery, is_recovery)


def test_the_lesson_is_in_the_context_before_the_same_mistake(store, open_space):
    mem = open_space(settings=DETAILS)
    taught = {name: mem.reflect("Make it work", trace(name)).id for name in list(TAUGHT)[:7]}
    for name in ("missing module", "traceback after a line", "node module", "gcc link"):
        assert mem.context(pending_call=pending(RUNS[name][0]["command"])).lessons[0].id == taught[name]
    assert mem.context(pending_call=pending("ls -l")).lessons == []
    assert mem.context(messages=trace("node module")[:2]).lessons[0].id == taught["node module"]
    other = open_space().context(pending_call=pending("cd src && python3 app.py"), lessons_from=mem)
    assert "pip install pyyaml" in other.lessons[0].text
    before = [lesson.text for lesson in mem.lessons()]
    mem.forget(note=mem.reflect("Again", trace("gcc link")).run_id)
    assert [lesson.text for lesson in mem.lessons()] == before and mem.check().ok


def test_without_the_setting_a_lesson_keeps_programs_and_no_names(local):
    for name in ("missing module", "node module", "gcc link", "gcc header"):
        local.reflect("Make it work", trace(name))
    assert sorted(lesson.text.replace(" 1 time in 1 run", "") for lesson in local.lessons()) == [
        "`gcc -std=… … -o …` failed: unknown type name ….",
        "`gcc … -o …` failed: undefined reference to …. What worked: run `gcc … -o … -lm`.",
        "`node …` failed: Cannot find module …. What worked: run `npm install …`, then run it again.",
        "`python …` failed: ModuleNotFoundError: No module named …. What worked: run `pip install …`,"
        " then run it again.",
    ]
    assert "npm install" in local.context(pending_call=pending("node server.js")).lessons[0].text


@pytest.mark.parametrize(
    "fix",
    [
        "export API_TOKEN=hunterxyz",
        "git remote set-url origin https://ana:hunterxyz@git.test/a.git",
        "mysql -u root -phunterxyz",
        'curl -O -H "Authorization: Bearer hunterxyz" api.test',
        "curl -O -u ana:hunterxyz api.test",
        "npm config set //npm.test/:_authToken hunterxyz",
        "gh auth login --token hunterxyz",
        "echo hunterxyz | docker login --password-stdin",
    ],
)
def test_a_secret_is_masked_wherever_it_appears(detailed, fix):
    failure = ran("python sync.py", "Error: hunterxyz and sk-abc12345678 were refused", 1)
    learned = detailed.reflect("Sync", failure + ran(fix) + ran("python sync.py"))
    assert learned.reflection_text.endswith(": … and … were refused.") and "run `" in learned.strategy_text
    assert "hunter" not in learned.strategy_text + detailed.notes.get(learned.run_id).text


def test_names_in_source_code_are_not_taken_for_secrets(detailed):
    read = ran("cat app.py", "token = yaml\nrows.sort(key=yaml)\npassword = yaml.get()")
    assert "'yaml'" in detailed.reflect("Run it", read + trace("missing module")).reflection_text


def test_a_lesson_that_was_stored_for_the_tool_still_matches_and_folds(local):
    # Without a command the call is judged as any tool's, and this is the id that it has always had.
    older = local.reflect("Run it", call("bash", RUNS["missing module"][0]["stderr"]))
    assert older.id == "lesson-09cbc285bb6bd746"
    run = trace("missing module", bare)
    assert local.context(pending_call=run[0]["tool_calls"][0]).lessons[0].id == older.id
    (lesson,) = local.reflect("Run it", run).lessons
    assert (lesson.id, lesson.runs) == (older.id, 2) and "pip install" in lesson.strategy_text


@pytest.mark.parametrize(
    ("run", "said"),
    [
        (
            call(
                "python",
                RUNS["traceback after a line"][0]["stdout"] + RUNS["missing module"][0]["stderr"],
                code="x",
            ),
            "python failed",
        ),
        (call("run_tests", RUNS["pytest"][0]["stdout"]), "run_tests failed 1 time in 1 run: assert 0 == 4"),
        (call("send_command", "Error: asleep", command="turn_on"), "send_command failed"),
        (call("bash", "cat: a.txt: No such file or directory", command="cat a.txt"), "`cat a.txt` failed"),
        (call("bash", "Command timed out after 30s", command="make"), "`make` failed"),
        (call("read_file", "ERROR: no disk\nINFO: retried\nINFO: done", path="a.log"), "succeeded"),
        (call("bash", {"error": "in the file"}, command="cat a.json"), "succeeded"),
        (call("bash", {"ok": False, "error": "hi\nKeyError: 1"}, command="python a.py"), "run: KeyError: 1"),
        (call("bash", "fatal: not a git repository", command="git status"), "`git status` failed"),
        (ran("python a.py", "Error: logged, and handled"), "succeeded"),
    ],
)
def test_other_tools_and_outputs(detailed, run, said):
    assert said in detailed.reflect("Go on", run).reflection_text

import json
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import graphmem
from graphmem.cli import app, menu
from tests.households import at
from tests.neo4j_server import free_port
from tests.serving import run

NASTY = "[red]Mug\x1b[2J :smile:"


@pytest.fixture
def cli(store, mem):
    """Runs a command in this process, on a small household."""
    mem.observe(time=at(0), location="Kitchen", entities=[NASTY, "Keys", {"label": "Lamp", "state": "off"}])
    mem.observe(
        time=at(30), location="Hall", entities=["Keys", {"label": "Lamp", "state": "on"}], events=["leave"]
    )

    def invoke(*arguments):
        result = CliRunner().invoke(
            app, [*arguments, "--store", store, "--space", mem.name], catch_exceptions=False
        )
        assert result.exit_code == 0, result.output
        return result.stdout

    return invoke


def test_commands_print_tables_and_json(cli):
    for arguments, shown, path, value in [
        (["recall", "keys"], "Keys is involved in the episode", ["episodes", 0, "location_label"], "Kitchen"),
        (["where", "Keys"], "Keys was last seen in Hall", ["last", "location"], "Hall"),
        (["episodes"], "location_change", [0, "step_count"], 1),
        (["timeline", "--event", "leave"], "leave", [0, "location"], "Hall"),
        (["contents", "Hall"], "Lamp", [0, "label"], "Keys"),
        (["changes", "Hall"], "changed_state", [0, "kind"], "moved"),
        (["stats"], "typical_in", ["nodes", "episode"], 1),
        (["growth"], "2026-02-02", [0, "nodes", "location"], 2),
        (["check"], "all is well", ["ok"], True),
        (["refresh"], "0 nodes", ["edges"], 0),
        (["forget", "--entity", "Keys", "--dry-run"], "Would forget", ["nodes"], 2),
    ]:
        assert shown in cli(*arguments)
        found = json.loads(cli(*arguments, "--json"))
        for key in path:
            found = found[key]
        assert found == value
    assert "manual" in cli("freeze")


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_users_text_cannot_style_or_steer_the_terminal(cli):
    assert "[red]Mug [2J :smile:" in cli("contents", "Kitchen")


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_erasing_needs_the_name_typed_out(store, mem):
    mem.observe(location="Hall")
    assert run("erase", "--store", store, "--space", mem.name, input="yes\n").returncode == 2
    assert mem.frame() is not None
    assert run("erase", "--store", store, "--space", mem.name, input=f"{mem.name}\n").returncode == 0
    assert mem.frame() is None


def test_an_error_is_one_line_and_a_failing_exit(tmp_path):
    with graphmem.open(tmp_path / "a.db") as mem:
        mem.observe(location="Hall")
    done = run("where", "Unicorn", "--store", tmp_path / "a.db")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == "graphmem: space 'default' has no entity named 'Unicorn'\n"


@pytest.mark.parametrize("scheme", ["bolt", "neo4j", "http"])
def test_an_unreachable_store_is_named(scheme):
    address = f"{scheme}://127.0.0.1:{free_port()}"
    with pytest.raises(graphmem.StoreUnavailable, match=address):
        graphmem.open(address)


def test_a_wrong_password_is_named_and_not_shown(neo4j_uri):
    with pytest.raises(graphmem.Unauthorized, match="password") as failure:
        graphmem.open(neo4j_uri, auth=("graphmem-test-user", "not-the-secret"))
    assert "not-the-secret" not in str(failure.value)


def test_a_file_that_is_not_ours_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("These are somebody's notes, and no database at all.\n" * 10)
    db = sqlite3.connect(tmp_path / "other.db")
    db.execute("CREATE TABLE theirs (a)")
    db.close()
    for path in sorted(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(graphmem.InvalidInput, match=path.name):
            graphmem.open(path)
        assert path.read_bytes() == before


def test_the_environment_gives_defaults(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GRAPHMEM_SPACE", "flat")
    monkeypatch.setenv("GRAPHMEM_STEP_LIMIT", "7")
    with graphmem.open() as mem:
        assert (mem.name, mem.settings.step_limit, (tmp_path / "graphmem.db").exists()) == ("flat", 7, True)
    with pytest.raises(graphmem.InvalidInput, match="closed"):
        mem.frame()
    with pytest.raises(graphmem.InvalidInput, match="step_limt"):
        graphmem.open(settings={"step_limt": 7})


def test_importing_loads_no_heavy_library():
    heavy = {"scipy", "fastapi", "neo4j", "networkx", "httpx", "openai", "onnxruntime"}
    loading = "from graphmem.cli.menu import *; [commands_in(module) for module, _ in MENU.values()]"
    code = f"import sys; {loading}; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize(
    "command", ["check", "freeze", "refresh", "maintain", "maintain --all", "erase flat", "forget --stream a"]
)
def test_upkeep_of_a_misspelt_store_says_so_and_makes_no_file(tmp_path, command):
    done = run(*command.split(), "--store", tmp_path / "hmoe.db")
    assert "there is no store at" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.fixture
def flat(tmp_path):
    with graphmem.open(tmp_path / "flat.db") as mem:
        for minute, state in enumerate(["off", "on", "off", "on"]):
            mem.observe(time=at(minute), location="Kitchen", entities=[{"label": "Kettle", "state": state}])
    return lambda command, **options: run(*command.split(), "--store", tmp_path / "flat.db", **options)


def test_erasing_a_misspelt_space_names_the_real_one(flat):
    assert "'defualt' is empty; --space can name default" in flat("erase defualt").stderr
    assert flat("erase default").stderr == ""


def test_output_survives_an_encoding_that_has_no_arrow(flat):
    done = flat("timeline", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == 0 and r"Kettle off \u2192 on" in done.stdout


def test_an_empty_answer_points_out_a_misspelt_name(flat):
    assert "did you mean 'Kettle'" in flat("timeline Ketle").stderr
    assert "did you mean 'Kitchen'" in flat("timeline --location Kichen").stderr
    assert "nothing named 'boil'" in flat("predict --after boil").stderr
    assert flat("timeline Kettle --until 2000-01-01").stderr == ""


def test_a_state_and_a_delay_are_shown_for_people(flat):
    assert "State: on" in flat("where Kettle").stdout
    assert "0:01:00" in flat("predict").stdout


def test_the_menu_lists_every_command_with_its_summary():
    folder = Path(menu.__file__).parent
    modules = [path.stem for path in folder.glob("*.py") if "\ncommands = " in path.read_text("utf-8")]
    assert {
        name: [module, " ".join(command.help.split("\n\n")[0].split())]
        for module in modules
        for name, command in menu.commands_in(module).items()
    } == menu.MENU, "bring graphmem/cli/commands.toml up to date"


@pytest.mark.parametrize(
    ("words", "shown", "unneeded"),
    [
        ("--help", "Answer a question exactly", {"numpy", "pydantic", "graphmem.memory"}),
        ("ask --store :memory: Where is the mug?", "mug", {"chardet", "psutil", "graphmem.upkeep.handlers"}),
    ],
)
def test_a_command_imports_only_what_it_needs(words, shown, unneeded):
    code = (
        "import atexit, sys, graphmem.cli; atexit.register(lambda: print(*sys.modules)); graphmem.cli.main()"
    )
    done = subprocess.run([sys.executable, "-c", code, *words.split()], capture_output=True, text=True)
    assert shown in done.stdout, done.stderr
    assert {"graphmem.cli", *unneeded}.intersection(done.stdout.split()) == {"graphmem.cli"}

"""What a newcomer tries first: guessed calls, tables in a notebook, and commands with a wrong name."""

import pickle
import tomllib
from datetime import UTC, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy
import pandas
import pytest
from typer.testing import CliRunner

import graphmem
from graphmem.cli import app

REASON = "The keys are " + "really " * 20 + "in the blue coat"


@pytest.fixture
def home():
    """Its two episodes lie on both sides of a change of clocks."""
    with graphmem.open(":memory:", timezone="Europe/Madrid") as mem:
        mem.observe(time="2026-03-28T08:00", location="Kitchen", entities=["Mug", "Kettle"], events=["brew"])
        mem.observe(time="2026-03-30T08:00", location="Office", entities=["Mug"], text=REASON)
        mem.freeze()
        yield mem


def test_times_stay_times_in_pandas_across_a_change_of_clocks(home):
    episodes = home.episodes.list_all()
    assert list(episodes.to_pandas()["start_time"].dt.hour) == [7, 6]
    assert list(episodes.to_pandas("Europe/Madrid")["start_time"].dt.hour) == [8, 8]
    assert list(home.where("Mug").history.to_pandas()["until"].dt.day.fillna(0)) == [30, 0]


def test_things_are_labels_in_pandas_and_nested_counts_are_columns(home):
    seen = home.episodes.list_all().to_pandas().explode("entities")["entities"]
    assert seen.value_counts().to_dict() == {"Mug": 2, "Kettle": 1}
    assert list(home.growth().to_pandas()["nodes.location"]) == [1, 2]


def test_an_empty_table_has_its_columns(home):
    assert list(home.timeline(since="2030-01-01").to_pandas()["time"].dt.hour) == []
    assert list(home.recall("unicorn").episodes.to_pandas()["location_label"]) == []


def test_a_slice_of_results_is_still_a_table(home):
    first = pickle.loads(pickle.dumps(home.episodes.list_all()[:1]))
    assert list(first.to_pandas()["location_label"]) == ["Kitchen"]
    assert "<td>Kitchen</td>" in first._repr_html_()


def test_a_notebook_shows_whole_sentences_and_every_count(home):
    assert REASON in home.notes.list_all()._repr_html_()
    assert "derived_from" in home.stats()._repr_html_()
    assert "nodes={'location': 2, 'entity': 2, 'event': 2, 'episode': 2, 'note': 1}" in repr(home.stats())


def test_reprs_leave_out_bookkeeping(home):
    assert "step_id" not in repr(home.observe(location="Hall"))
    assert repr(home.episodes) == "Episodes(space='default')"


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda mem: mem.observe(room="Hall"), "room: unknown field .*location, entities"),
        (lambda mem: mem.observe(entities=[{"name": "Mug"}]), "unknown field .*label, guid, category"),
        (lambda mem: mem.observe_many(["Hall"]), "item 0: must be a dict"),
        (lambda mem: mem.observe_many(pandas.DataFrame({"location": ["Hall"]})), "to_dict"),
        (lambda mem: mem.recall(["Mug", "Kettle"]), "not a list; give labels as .*entities="),
        (lambda mem: mem.timeline(since="yesterday"), "ISO 8601 text or Unix seconds"),
        (lambda mem: mem.timeline(since=timedelta(days=1)), "ISO 8601 text or Unix seconds"),
        (lambda mem: mem.observe(location="Hall", time=numpy.datetime64("NaT")), "a time is"),
        (lambda mem: mem.remember_many("one text"), "not a str"),
    ],
)
def test_a_wrong_guess_is_told_what_to_write(home, call, advice):
    with pytest.raises(graphmem.InvalidInput, match=advice):
        call(home)


def test_plain_texts_can_be_remembered_together(home):
    assert home.remember_many(["Bins go out on Monday", {"text": "Ana likes tea"}]).remembered == 2
    assert home.recall("bins").notes[0].text == "Bins go out on Monday"


def test_a_recollection_is_one_table_with_each_score_and_reason(home):
    found = home.recall("keys", entities=["Kettle"])
    table = found.to_pandas().set_index("id")
    assert table["score"].to_dict() == found.scores
    assert set(table["kind"]) >= {"note", "episode", "entity"}
    assert all(f"<td>{path}</td>" in found._repr_html_() for path in found.why.values())


def test_a_recollection_of_nothing_is_false(home):
    assert home.recall("kettle")
    assert not home.recall("unicorn")
    assert list(home.recall("unicorn").to_pandas()["why"]) == []


def test_a_notebook_shows_a_context_as_its_text(home):
    home.remember("Ana likes <b>tea</b>", memory_type="profile")
    assert "# User Profile\n- Ana likes &lt;b&gt;tea" in home.context("tea")._repr_html_()


def test_a_misspelt_name_is_told_the_near_one(home):
    home.entities.create()
    with pytest.raises(graphmem.NotFound, match="did you mean 'Kettle'"):
        home.where("ketle")
    with pytest.raises(graphmem.NotFound, match="did you mean 'Office'"):
        home.contents("Ofice")
    with pytest.raises(graphmem.NotFound, match=r"named 'Kitchen'$"):
        home.where("Kitchen")


def test_types_may_be_spelt_as_in_cypher(home):
    assert home.graph.link("Kettle", "PART_OF", "Kitchen").edge_type == "part_of"
    assert [node.label for node in home.graph.get_nodes_by_type("Entity")] == ["Mug", "Kettle"]


@pytest.mark.parametrize(("zone", "offset"), [(ZoneInfo("Asia/Tokyo"), "+09:00"), (UTC, "+00:00")])
def test_zones_and_times_may_be_objects(zone, offset):
    with graphmem.open(":memory:", timezone=zone) as mem:
        mem.observe(time=numpy.datetime64("2026-02-02T10:00", "ns"), location="Hall")
        assert mem.frame().start_time.isoformat() == f"2026-02-02T10:00:00{offset}"


@pytest.mark.parametrize("form", ["YYYY-MM-DD", "'DD/MM/YYYY'", "HH:MM", "YYYY-MM-DDTHH:MM:SS"])
def test_a_lesson_keeps_the_format_that_an_error_asks_for(home, form):
    learned = home.reflect(task="Book a table", error=f"the date 3/4/26 of booking QXZ-MM must be {form}")
    assert f"the date … of booking … must be {form}" in learned.reflection_text


def test_the_package_knows_its_version():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert graphmem.__version__ == project["version"]
    assert CliRunner().invoke(app, "--version").stdout == f"graphmem {project['version']}\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with graphmem.open(space="flat") as mem:
        mem.observe(location="Kitchen", entities=["Mug"])
        mem.observe(location="Office", entities=["Pen"])
    return lambda command: CliRunner().invoke(app, command)


def test_a_question_to_an_empty_space_names_the_others(run):
    assert "space 'default' is empty; --space can name flat" in run("recall mug").stderr
    assert "--space can name flat" in str(run("where Mug").exception)
    assert run("recall unicorn --space flat").stderr == ""


def test_a_question_to_a_misspelt_store_says_so_and_makes_no_file(run, tmp_path):
    assert "there is no store at typo.db" in run("stats --store typo.db").stderr
    assert not (tmp_path / "typo.db").exists()


def test_timeline_takes_its_entity_as_where_does(run):
    shown = run("timeline Mug --space flat").stdout
    assert "Kitchen" in shown
    assert "Office" not in shown
    assert isinstance(run("timeline Mug --entity Pen").exception, graphmem.InvalidInput)


def test_the_empty_cells_of_a_table_are_fields_left_out():
    rows = [
        {"time": "2026-02-02T08:00", "location": "Hall", "end_time": pandas.Timestamp("2026-02-02T08:01")},
        {"time": "2026-02-02T08:02", "entities": ["Mug"], "text": "Found it"},
    ]
    with graphmem.open(":memory:") as mem:
        assert mem.observe_many(pandas.DataFrame(rows).to_dict("records")).observed == 2
        assert mem.where("Mug").last.location == "Hall"
        with pytest.raises(graphmem.InvalidInput, match="item 2: time"):
            mem.observe_many(pandas.DataFrame([*rows, {"location": "Attic"}]).to_dict("records"))

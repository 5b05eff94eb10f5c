"""The pack's queries, on the demo, and a recall's Cypher, on a real Neo4j."""

import uuid
from collections import Counter
from itertools import groupby, pairwise

import pytest

import graphmem
from graphmem.demo import ROOMS, household, load
from graphmem.engine.store.cypher_files import cypher_folder
from tests.cypher.mirror import assert_follows, assert_lists_the_day
from tests.serving import run

# The lights report no place.
OBSERVED = [row for row in household.observations() if "location" in row]


@pytest.fixture(scope="module")
def demo(neo4j_uri):
    with graphmem.open(neo4j_uri, f"test-{uuid.uuid4().hex}") as mem:
        load(mem)
        yield mem
        mem.erase()


@pytest.fixture(scope="module")
def queries(demo):
    """As they stand in the repository, where they name the demo's things."""
    files = (cypher_folder() / "queries").iterdir()
    return {path.stem[3:]: path.read_text().replace("'demo'", f"'{demo.name}'") for path in files}


@pytest.fixture
def answer(request, queries, cypher):
    """The rows of the query that the test is marked with."""
    return cypher(queries[request.param])


# These are held against the Python calls in test_pack.py.
CHECKED = {"where_now", "when_last", "time_per_day", "what_is_near", "open_frames"}


def query(name):
    CHECKED.add(name)
    return pytest.mark.parametrize("answer", [name], indirect=True)


def triples(rows):
    return {(a["label"], edge.type, b["label"]) for a, edge, b in rows if edge is not None}


def visits():
    return [(place, list(rows)) for place, rows in groupby(OBSERVED, lambda row: row["location"])]


def typical():
    seen = (
        {(place, e["label"]) for row in rows for e in row.get("entities", [])} for place, rows in visits()
    )
    return Counter(pair for pairs in seen for pair in pairs)


def test_every_query_is_commented_keeps_to_its_space_and_is_checked_here(queries, demo):
    assert set(queries) == CHECKED
    for text in queries.values():
        assert text.startswith("// ")
        assert f"space: '{demo.name}'" in text
        assert "'demo'" not in text


@query("map_of_places")
def test_the_map_has_every_move_and_every_room_of_the_house(answer):
    moves = {(a, "LEADS_TO", b) for (a, _), (b, _) in pairwise(visits())}
    assert triples(answer) == moves | {(room, "PART_OF", "Simulated house") for room in ROOMS}


@query("typical_where")
def test_what_is_typical_agrees_with_a_count_of_visits(answer):
    assert {
        (place, entity): count for place, entity, count, _ in answer if entity not in ("Ana", "Ben")
    } == typical()


@query("things_and_places")
def test_things_are_joined_to_their_places_and_categories(answer):
    assert triples(answer) >= {(entity, "TYPICAL_IN", place) for place, entity in typical()}
    assert ("Kettle", "appliance") in {(a, b) for a, _, b in triples(answer)}


@query("episode_and_neighbours")
def test_the_latest_episode_comes_with_its_place_event_and_predecessor(answer, demo):
    latest, before = demo.episodes.list_recent(2)
    assert {episode["id"] for episode, _, _ in answer} == {latest.id}
    assert {(edge.type, other["label"]) for _, edge, other in answer} >= {
        ("OCCURRED_IN", "Bathroom"),
        ("INVOLVES", "brush teeth"),
    }
    assert [other["id"] for _, edge, other in answer if edge.type == "NEXT"] == [before.id]


@query("one_day")
def test_one_day_lists_what_reaches_into_the_last_day_in_order(answer, demo):
    assert_lists_the_day(demo, answer, household.LAST_DAY)
    assert (answer[0][0].day, answer[0][3][-1]) == (household.LAST_DAY.day - 1, "sleep")
    assert answer[-1][3] == [event.label for event in demo.frame().events]


@query("object_history")
def test_an_objects_history_agrees_with_its_timeline(answer, demo):
    assert_follows(demo, answer, "Keys")
    assert [row[1] for row in answer[:2]] == ["Hall", "Garden"]


def test_time_per_day_is_of_something_that_takes_time(queries, demo, cypher):
    days = demo.measure(event="sleep", every="day")
    assert [row[3] for row in cypher(queries["time_per_day"])] == [day.seconds for day in days]
    assert min(day.seconds for day in days) > 0


@query("causes")
def test_causes_lead_from_the_alarm_to_the_toast(answer):
    assert ["alarm rings", "burn the toast"] in [
        [node["label"] for node in chain.nodes] for (chain,) in answer
    ]


@query("learned_causes")
def test_the_switch_and_the_motion_sensor_are_found_to_work_their_lights(answer):
    pairs = [("Bathroom switch", "Bathroom light"), ("Hall motion", "Hall light")]
    assert {(cause, effect) for cause, effect, *_ in answer} == {
        (f"{cause} {change}", f"{effect} {change}")
        for cause, effect in pairs
        for change in ("off → on", "on → off")
    }


@query("routines")
def test_routines_are_drawn_with_their_steps(answer, demo):
    drawn = {tuple(node["label"] for node in part.nodes) for (part,) in answer}
    assert drawn == {(step, routine.label) for routine in demo.routines() for step in routine.steps} != set()


@query("what_follows_what")
def test_a_daily_succession_is_counted_once_a_day(answer):
    assert max(times for _, _, times in answer) == answer[0][2] >= household.DAYS
    assert ("make tea", "Fridge open → closed", household.DAYS) in answer


@query("facts_about_a_thing")
def test_facts_show_which_are_history(answer):
    assert {(relation, object_, until is None) for _, relation, object_, _, until in answer} == {
        ("owns", "Blue coat", True),
        ("lives with", "Ben", True),
        ("is reading", "Middlemarch", False),
        ("is reading", "Dracula", True),
    }


@query("notes_about_a_thing")
def test_the_note_about_the_coat_leads_to_the_keys(answer):
    assert ("Yes, and I put the keys in my blue coat.", "Keys") in {
        (row[2]["text"], row[4]["label"]) for row in answer
    }


@query("lesson_and_evidence")
def test_the_lesson_rests_on_both_runs(answer):
    assert {evidence["id"] for lesson, _, evidence in answer if "grasp" in lesson["text"]} == {
        "demo-run-8",
        "demo-run-17",
    }


@query("growth_by_day")
def test_growth_by_day_adds_up_to_the_whole_space(answer, demo):
    nodes = demo.stats().nodes
    assert answer[0][0].to_native() == household.FIRST_DAY.date()
    totals = [sum(row[column] for row in answer) for column in (1, 2, 3)]
    assert totals == [sum(nodes.values()), nodes["episode"], nodes["entity"]]


def test_a_recalls_cypher_draws_exactly_the_nodes_and_hops_of_its_paths(demo, neo4j_uri, cypher):
    paths = [path.node_ids for path in demo.recall("where are the keys?").why.values()]
    printed = run("recall", "where are the keys?", "--cypher", "--store", neo4j_uri, "--space", demo.name)
    rows = cypher(printed.stdout)
    assert {node["id"] for a, _, b in rows for node in (a, b)} == {id_ for path in paths for id_ in path}
    assert {(a["id"], b["id"]) for a, edge, b in rows if edge is not None} == {
        hop for path in paths for hop in pairwise(path)
    }


@pytest.mark.parametrize("store", ["neo4j"], indirect=True)
def test_ids_stay_text_in_a_recalls_cypher(mem, cypher):
    ids = ["o'clock", "back\\", "\\u0027 + 1", "\\\\u0027", '"] // $x `y`;', "鍵 🔑", "12"]
    mem.remember_many({"id": id_, "text": "marker"} for id_ in ids)
    assert {a["id"] for a, _, _ in cypher(mem.recall("marker").cypher())} == set(ids)
    assert cypher(mem.recall("nothing").cypher()) == []


@query("people_and_their_facts")
def test_the_people_are_drawn_with_the_facts_that_hold(answer, demo):
    between_entities = {fact.id for fact in demo.facts.match() if fact.object_id}
    assert {fact["id"] for _, _, fact, *_ in answer} == between_entities != set()


@pytest.mark.usefixtures("spacy_model")
def test_a_conversation_is_drawn_as_who_lives_works_and_likes_what(neo4j_uri, queries, demo, cypher):
    with graphmem.open(neo4j_uri, f"test-{uuid.uuid4().hex}", extractor="spacy") as mem:
        mem.observe(actor="Ana", text="I live in Munich and I love jazz.", time="2026-01-05")
        mem.observe(actor="Bo", text="I work at Siemens.", time="2026-01-06")
        mem.observe(actor="Ana", text="I moved to Berlin yesterday.", time="2026-03-02")
        rows = cypher(queries["people_and_their_facts"].replace(demo.name, mem.name))
        mem.erase()
    assert {(fact["label"], what["label"], note["actor"]) for _, _, fact, _, what, _, note in rows} == {
        ("Ana likes jazz", "jazz", "Ana"),
        ("Ana lives_in Berlin", "Berlin", "Ana"),
        ("Bo works_at Siemens", "Siemens", "Bo"),
    }

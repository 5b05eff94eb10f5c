import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphmem
from graphmem.upkeep.forgetting import forget as forgetting
from tests.households import THINGS, at, counts, labels, scanned_counts, wandering, weights

MARKER = "zyxwvut"


@pytest.fixture
def traces(store, request):
    """Everything that the store holds of a space, and that the handle can tell, as one text."""

    def dump(mem):
        graph = mem.graph.to_networkx()
        told = [graph.nodes(data=True), mem.recall(MARKER).scores, mem.timeline(), mem.stats().open_streams]
        if store.startswith(("bolt", "neo4j")):
            stored = request.getfixturevalue("cypher")(
                "MATCH (n:Graphmem {space: $s}) RETURN properties(n) AS p UNION "
                "MATCH (n:GraphmemRecord) WHERE n.key STARTS WITH $s RETURN properties(n) AS p",
                s=mem.name,
            )
        else:
            files = [] if "://" in store else Path(store).parent.glob("test.db*")
            stored = [file.read_bytes() for file in files]
        return json.dumps([told, stored], default=repr).lower()

    return dump


def background(mem):
    mem.observe(
        time=at(0), location="Kitchen", entities=["Mug", {"label": "Lamp", "state": "off"}], events=["brew"]
    )
    mem.freeze()


def marked(mem, **fields):
    lamp = {"label": "Lamp", "state": MARKER, "properties": {"tint": MARKER}}
    return mem.observe(
        time=at(60),
        location=f"{MARKER} room",
        entities=["Mug", lamp, {"label": f"{MARKER} box", "category": f"{MARKER} things"}],
        events=[f"{MARKER} party"],
        text=f"The word is {MARKER}, said over a Mug",
        properties={"theme": MARKER},
        **fields,
    )


def afterwards(mem):
    mem.observe(time=at(120), location="Kitchen", entities=["Mug", {"label": "Lamp", "state": "on"}])


@pytest.mark.parametrize("frozen", [False, True])
def test_a_forgotten_note_leaves_no_trace(mem, traces, frozen):
    background(mem)
    marked(mem, id="m1", actor=f"{MARKER} Smith")
    if frozen:
        afterwards(mem)
    assert MARKER in traces(mem)
    gone = mem.forget(note="m1")
    assert (gone.notes, gone.observations, gone.episodes) == (1, 1, int(frozen))
    assert MARKER not in traces(mem)
    assert labels(mem.graph.get_nodes_by_type("entity")) == ["Mug", "Lamp"]
    assert mem.where("Mug").last.location == "Kitchen"
    assert mem.check().problems == []


@pytest.mark.parametrize("target", ["episode", "stream", "actor"])
def test_other_targets_leave_no_trace_either(mem, traces, target):
    background(mem)
    marked(mem, actor="Ana", stream=MARKER if target == "stream" else None)
    episode = mem.freeze(MARKER if target == "stream" else None)
    afterwards(mem)
    aim = {target: {"episode": episode.id, "stream": MARKER, "actor": "ana"}[target]}
    before = mem.stats()
    planned = mem.forget(**aim, dry_run=True)
    assert mem.stats() == before
    assert mem.forget(**aim) == planned.model_copy(update={"dry_run": False})
    assert sum(before.edges.values()) - sum(mem.stats().edges.values()) == planned.edges
    assert MARKER not in traces(mem)
    assert mem.check().problems == []


def test_a_forgotten_entity_takes_its_notes_and_events_and_leaves_the_rest(mem, traces):
    for minute, room in [(0, "Kitchen"), (30, "Hall")]:
        mem.observe(
            time=at(minute), location=room, entities=["Mug", MARKER], events=[f"{MARKER} used", "tidy"]
        )
    mem.observe(time=at(31), text=f"I like the {MARKER}")
    mem.forget(entity=MARKER)
    assert MARKER not in traces(mem)
    assert counts(mem, "location", "visit_count") == {"Kitchen": 1, "Hall": 1}
    assert labels(mem.episodes.list_all()[0].entities) == ["Mug"]
    assert mem.check().problems == []


def test_a_resend_brings_nothing_back(mem):
    marked(mem, id="m1")
    mem.forget(note="m1")
    assert marked(mem, id="m1").duplicate
    assert sum(mem.stats().nodes.values()) == 0


def test_what_the_caller_stated_survives(mem):
    mem.observe(time=at(0), location="Shelf", entities=["Mug"])
    mem.observe(time=at(0), stream="b", location="Kitchen")
    mem.graph.link("Shelf", "part_of", "Kitchen")
    mem.forget(stream="default")
    assert weights(mem, "part_of") == {("Shelf", "Kitchen"): 1}
    assert (counts(mem, "location", "visit_count"), mem.graph.find("Mug")) == ({"Shelf": 0, "Kitchen": 1}, [])


def test_the_chain_of_episodes_closes_over_a_forgotten_one(mem, open_space):
    mem.observe_many({"time": at(30 * n), "location": f"Room {n}"} for n in range(5))
    first, second, third, fourth = mem.episodes.list_all()
    other = open_space(mem.name)
    assert other.recall("Room 1").episodes[0] == second
    mem.forget(episode=second.id)
    mem.forget(episode=fourth.id)
    assert (other.episodes.after(first.id), other.episodes.after(third.id)) == (third, None)
    assert mem.freeze() == other.episodes.after(third.id)
    assert second not in other.recall("Room 1").episodes


def test_forgetting_the_past_in_batches_leaves_the_counts_of_the_rest(mem, monkeypatch):
    monkeypatch.setattr(forgetting, "BATCH", 25)
    observations = list(wandering(150, seed=4, streams=("a", "b")))
    mem.observe_many(observations)
    cutoff = observations[80]["time"]
    mem.forget(before=cutoff)
    assert min(o.time for o in mem.timeline()) == cutoff
    visits, typical = scanned_counts(observations[80:])
    assert (counts(mem, "location", "visit_count"), weights(mem, "typical_in")) == (visits, typical)
    assert mem.check().problems == []


def test_a_missing_or_double_target_is_an_error(mem):
    with pytest.raises(graphmem.NotFound, match="nope"):
        mem.forget(note="nope")
    for aim in ({}, {"note": "a", "stream": "b"}):
        with pytest.raises(graphmem.InvalidInput, match="exactly one"):
            mem.forget(**aim)


@settings(max_examples=40)
@given(
    st.integers(0, 1000),
    st.lists(st.tuples(st.sampled_from("esbnm"), st.integers(0, 1000)), min_size=1, max_size=4),
)
def test_the_invariants_hold_through_any_mix_of_forgetting_and_observing(seed, actions):
    observations = list(wandering(30 + 10 * len(actions), seed, streams=("a", "b")))
    with graphmem.open(":memory:") as mem:
        mem.observe_many(observations[:30])
        for turn, (action, pick) in enumerate(actions):
            episodes, known = mem.episodes.list_all(), [thing for thing in THINGS if mem.graph.find(thing)]
            if action == "e" and episodes:
                mem.forget(episode=episodes[pick % len(episodes)].id)
            elif action == "s":
                mem.forget(stream="ab"[pick % 2])
            elif action == "b":
                mem.forget(before=observations[pick % 30]["time"])
            elif action == "n" and known:
                mem.forget(entity=known[pick % len(known)])
            elif known:
                mem.entities.merge(known[pick % len(known)], known[0])
            assert mem.check().problems == []
            mem.observe_many(observations[30 + 10 * turn :][:10])
            assert mem.check().problems == []
            assert all(change.label for change in mem.changes())


def test_forgetting_the_past_keeps_the_present_of_an_unchanged_scene(mem):
    mem.observe_many({"time": at(60 * n), "location": "Kitchen", "entities": ["Mug"]} for n in range(10))
    assert mem.forget(before=at(120)).observations == 2
    last = mem.where("Mug").last
    assert (last.since, last.last_seen, mem.frame().step_count) == (at(120), at(540), 8)
    assert mem.check().problems == []


def test_later_sightings_outlive_a_forgotten_note(mem):
    mem.observe(id="n", time=at(0), location="Kitchen", text="hi", entities=["Mug"])
    mem.observe(time=at(0, 20), location="Kitchen", entities=["Mug"])
    mem.forget(note="n")
    assert mem.where("Mug").last.since == at(0, 20)


def test_a_frame_freezes_after_its_experience_is_forgotten(mem):
    mem.observe(time="2200-01-01", location="Kitchen")
    experience = graphmem.Experience(agent_id=1, timestamp=0, state={}, action={}, next_state={}, reward=1)
    mem.experiences.save_experiences([experience])
    assert mem.forget(before="2100-01-01").experiences == 1
    assert mem.freeze() is not None
    assert mem.check().problems == []


def test_a_place_that_was_only_searched_stays_as_long_as_the_search(mem):
    mem.observe(stream="a", entities=[{"label": "Mug", "location": "Shelf", "present": False}])
    mem.remember("the Shelf is red", id="n")
    mem.forget(note="n")
    assert (labels(mem.graph.find("Shelf")), mem.check().problems) == (["Shelf"], [])
    mem.forget(stream="a")
    assert mem.graph.find("Shelf") == []


def test_a_stated_edge_outlives_its_evidence_and_an_event_goes_with_the_entity_that_it_names(mem):
    mem.observe(time=at(0), location="Kitchen", entities=["Mug", "Zelda"])
    mem.observe(time=at(1), stream="b", events=["Zelda arrives", "Zeldan arrives"])
    mem.graph.link("Mug", "typical_in", "Kitchen")
    mem.forget(entity="Zelda")
    mem.forget(stream="default")
    assert labels(mem.graph.get_nodes_by_type("event")) == ["Zeldan arrives"]
    assert weights(mem, "typical_in") == {("Mug", "Kitchen"): 1}
    assert mem.check().problems == []


def test_an_entity_takes_the_notes_that_name_it_and_no_others(mem):
    texts = ["Bill's key is lost", "The billing address changed", "Will has a cold", "It will rain"]
    mem.observe(entities=["Bill", "Will"])
    mem.remember_many({"text": text} for text in texts)
    mem.forget(entity="Bill")
    mem.forget(entity=mem.entities.resolve("Will"))
    assert [note.text for note in mem.notes.list_all()] == texts[1::2]


def test_an_entity_leaves_the_events_of_others_with_a_like_name(mem):
    for door in ("Door", "Front door"):
        mem.observe(entities=[door], events=[f"{door} used"])
    mem.forget(entity="Door")
    assert labels(mem.graph.get_nodes_by_type("event")) == ["Front door used"]


@pytest.mark.parametrize("pruned", [False, True])
def test_no_summary_goes_on_quoting_what_was_taken_back(mem, traces, pruned):
    mem.observe_many(
        {"id": f"m{n}", "time": at(n), "actor": "Ana", "text": f"My code is {MARKER}" if n else "Hello"}
        for n in range(12)
    )
    assert mem.maintain(max_notes=0 if pruned else None).summaries
    assert MARKER in traces(mem)
    if pruned:
        mem.forget(actor="Ana")
    else:
        for n in range(1, 12):
            mem.notes.correct(f"m{n}", "Redacted")
    assert MARKER not in traces(mem)


def test_forgetting_a_mistyped_year_brings_the_space_back_from_the_future(mem):
    mem.facts.add("Ana", "rents", "Flat", since="2150-01-01", until="2200-01-01")
    mem.observe(id="typo", time="2262-01-01", text="hello")
    assert mem.facts.match("Ana") == []
    mem.forget(note="typo")
    assert len(mem.facts.match("Ana")) == 1


@pytest.mark.parametrize(
    ("name", "naming", "near"),
    [
        ("Bill", "Bill's key is lost", "Pay the bills"),
        ("Will", "Will has a cold", "Wills are read"),
        ("Ana", "Ask Ana, please", "Anaïs arrives"),
        ("Иван", "Иван пришёл", "Иванов пришёл"),
        ("小明", "小明来了", "小红来了"),
    ],
)
def test_an_entity_takes_no_plural_or_longer_name(mem, name, naming, near):
    mem.observe(entities=[name])
    for text in (naming, near):
        mem.observe(text=text, events=[text])
    mem.forget(entity=name)
    assert [note.text for note in mem.notes.list_all()] == [near]
    assert labels(mem.graph.get_nodes_by_type("event")) == [near]


@pytest.mark.parametrize("earlier", [None, "Crockery"])
def test_a_category_goes_with_the_observation_that_gave_it(mem, traces, earlier):
    mem.observe(time=at(0), location="Kitchen", entities=[{"label": "Mug", "category": earlier}])
    mem.observe(id="m1", time=at(1), text="Look", entities=[{"label": "Mug", "category": MARKER}])
    mem.observe(time=at(2), entities=["Mug"])
    mem.forget(note="m1")
    assert MARKER not in traces(mem)
    assert mem.entities.get("Mug").properties.get("category") == earlier
    assert mem.check().problems == []


def test_a_category_outlives_other_observations_and_old_age(mem):
    for n in range(3):
        mem.observe(id=f"m{n}", time=at(n), text="Look", entities=[{"label": "Mug", "category": "Crockery"}])
    mem.facts.add("Mug", "is", graphmem.Literal("blue"))
    mem.forget(note="m1")
    mem.forget(before=at(1))
    assert mem.entities.get("Mug").properties["category"] == "Crockery"
    assert mem.check().problems == []


def test_an_entitys_last_alias_can_be_taken_back(mem):
    for label in ("Mug", MARKER):
        mem.observe(entities=[{"guid": "m", "label": label}])
    mem.graph.update_node(mem.entities.get("m").id, aliases=[])
    assert MARKER not in str(mem.entities.get("m").properties)
    assert mem.entities.find(MARKER) == []


def test_an_alias_goes_with_the_observation_that_gave_it(mem, traces):
    for n, name in enumerate(["Mug", "Cup", MARKER, "Mug"]):
        place = {"guid": "k", "label": f"{name} room"}
        mem.observe(
            id=f"m{n}", time=at(n), text="Look", location=place, entities=[{"guid": "m", "label": name}]
        )
    mem.forget(note="m2")
    mem.forget(before=at(2))
    assert MARKER not in traces(mem)
    assert mem.entities.get("m").properties["aliases"] == ["Cup"]
    assert (mem.entities.find(MARKER), mem.check().problems) == ([], [])


def test_an_alias_still_goes_with_its_observation_after_export_and_import(mem, open_space, tmp_path):
    for n, name in enumerate(["Mug", MARKER]):
        mem.observe(id=f"m{n}", time=at(n), text="Look", entities=[{"guid": "m", "label": name}])
    mem.export(tmp_path / "export")
    restored = open_space()
    restored.import_(tmp_path / "export")
    assert restored.entities.find(MARKER) == [0]
    restored.forget(note="m1")
    assert (restored.entities.find(MARKER), restored.check().problems) == ([], [])


@pytest.mark.parametrize(
    "repeat",
    [
        {"entities": [{"guid": "m", "label": MARKER}]},
        {"entities": [{"guid": "m", "category": MARKER}]},
        {"entities": [{"guid": "m", "location": {"guid": "k", "label": MARKER}}]},
        {"location": {"guid": "k", "label": MARKER}},
    ],
)
def test_what_a_repeat_first_called_a_thing_goes_with_it(mem, traces, repeat):
    scene = {"location": {"guid": "k", "label": "Kitchen"}, "entities": [{"guid": "m", "label": "Mug"}]}
    mem.observe(time=at(0), **scene)
    mem.observe(time=at(1), stream="guest", **scene)
    mem.observe_many({"time": at(n), "stream": "guest", **scene, **repeat} for n in range(2, 6))
    assert len(mem.timeline(stream="guest")) == 2
    mem.forget(stream="guest")
    assert MARKER not in traces(mem)
    assert mem.check().problems == []


@pytest.mark.parametrize("between", [[], ["Beaker"]])
def test_an_alias_that_the_caller_gave_anew_outlives_the_observation(mem, between):
    for n, name in enumerate(["Mug", "Cup"]):
        mem.observe(id=f"m{n}", time=at(n), text="Look", entities=[{"guid": "m", "label": name}])
    mem.graph.update_node(mem.entities.get("m").id, aliases=between)
    mem.entities.add_name("m", "Cup")
    mem.forget(note="m1")
    assert mem.entities.get("m").properties["aliases"] == [*between, "Cup"]

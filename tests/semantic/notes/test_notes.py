"""Writing, fetching, listing, correcting and forgetting notes, on every store."""

import pytest

import graphmem
from tests.retrieval.recall.asking import ids, linked, store_notes, talk


def test_an_observed_note_is_recalled_before_its_episode_freezes(mem):
    mem.observe(id="m17", actor="Ana", text="The keys are in my blue coat")
    found = mem.recall("where are the keys?")
    assert [note.id for note in found.notes] == ["m17"]
    assert found.episodes == []
    assert found.why["m17"].text == "“keys” matches the note “The keys are in my blue coat”."
    episode = mem.freeze()
    assert [e.id for e in mem.recall("where are the keys?").episodes] == [episode.id]


def test_a_remembered_note_comes_back_as_sent(mem):
    properties = {"id": 1, "nested": {"a": [None, 2**70]}}
    sent = {"about": ["Ana"], "tags": ["diet"], "importance": 0.9, "memory_type": "profile", "actor": "Bo"}
    note = mem.remember(
        " Ana prefers tea\n", id="a/b", time="2026-02-02T10:00", properties=properties, **sent
    )
    assert note == mem.notes.get("a/b")
    assert {name: getattr(note, name) for name in sent} == sent
    assert (note.text, note.layer, note.properties) == (" Ana prefers tea\n", "ltm", properties)
    assert note.time.isoformat() == "2026-02-02T10:00:00+00:00"
    assert mem.notes.get("absent") is None


def test_an_id_is_applied_once(mem):
    first = mem.remember("Ana prefers tea", id="n1")
    assert mem.remember("Ana prefers tea", id="n1") == first
    batch = mem.remember_many([{"id": "n1", "text": "Ana prefers tea"}, {"text": "Bo runs"}])
    assert (batch.remembered, batch.duplicates) == (1, 1)
    with pytest.raises(graphmem.Conflict, match="n1"):
        mem.remember("Ana prefers coffee", id="n1")


@pytest.mark.parametrize(
    "bad", [{"text": " "}, {"text": "x", "colour": 1}, {"text": "\ud83d"}, {"text": "x", "importance": 2}]
)
def test_a_bad_note_spoils_its_whole_batch(local, bad):
    with pytest.raises(graphmem.InvalidInput, match="item 1"):
        local.remember_many([{"text": "fine"}, bad])
    assert local.notes.list_all() == []


def test_a_note_links_to_its_neighbour_episode_actor_and_what_it_names(mem):
    mem.observe(location="Living room", entities=[{"label": "Mug", "category": "Crockery"}])
    mem.observe(id="a", actor="Ana", text="I left two mugs and other crockery in the living room")
    mem.observe(id="b", actor="Bo", text="Thanks")
    episode = mem.freeze()
    assert linked(mem, "a") == ["Ana", "Crockery", "Living room", "Mug"]
    assert linked(mem, "a", "next") == ["Thanks"]
    assert [edge.edge_type for edge in mem.graph.get_edges_between("a", episode.id)] == ["in_episode"]


def test_a_thing_that_appears_later_is_linked_from_earlier_notes(mem):
    store_notes(
        mem, early="The red kettle is in the Pantry", other="The kettle is red", cjk="我把钥匙放在厨房了"
    )
    mem.observe(location="pantry", entities=["Red kettle", "钥匙", "It"])
    assert linked(mem, "early") == ["Red kettle", "pantry"]
    assert linked(mem, "other") == []
    assert linked(mem, "cjk") == ["钥匙"]


def test_lists_filter_order_and_page(mem):
    talk(mem, "2026-02-02T10", a="Ana: I like the garden", b="Bo: So do I", c="Ana: Good")
    mem.remember("The garden faces south", id="d", about=["Garden"], tags=["House"], time="2026-01-01")

    def listed(*period, **filters):
        return "".join(note.id for note in mem.notes.list_all(*period, **filters))

    assert listed() == "dabc"
    assert listed(limit=2, offset=1) == "ab"
    assert listed("2026-02-02T10:01", "2026-02-02T10:02") == "b"
    assert listed(actor="ana", order="newest", offset=1) == "a"
    assert listed(about="garden") == "da"
    assert listed(tag="house") == listed(memory_type="semantic") == "d"
    assert listed(stream="default") == "abc"
    assert listed(stream="none") == listed(about="nothing") == ""
    assert [note.id for note in mem.notes.list_recent(1)] == ["c"]


def test_a_correction_replaces_words_and_links_but_keeps_the_place(mem):
    mem.observe(entities=["Coat", "Drawer"])
    talk(mem, "2026-02-02T10", a="Ana: The keys are in my coat", b="Bo: Thanks")
    assert ids(mem, "coat")[0] == "a"
    before, after = mem.notes.get("a"), mem.notes.correct("a", "The keys are in the drawer", tags=["lost"])
    assert (after.text, after.time, after.tags) == ("The keys are in the drawer", before.time, ["lost"])
    assert linked(mem, "a") == ["Ana", "Drawer", "lost"]
    assert linked(mem, "a", "next") == ["Thanks"]
    assert ids(mem, "coat", hops=0) == []
    assert ids(mem, "drawer")[0] == "a"
    mem.notes.correct("a", tags=[])
    assert mem.graph.get_nodes_by_type("concept") == []
    assert mem.check().ok
    with pytest.raises(graphmem.NotFound):
        mem.notes.correct("absent", "text")


def test_a_forgotten_note_is_not_recalled_and_a_resend_does_not_bring_it_back(mem):
    store_notes(mem, secret="The code is xylograph", other="The code of conduct")
    assert ids(mem, "xylograph")[0] == "secret"
    mem.forget(note="secret")
    assert mem.remember("The code is xylograph", id="secret") is None
    assert (ids(mem, "xylograph"), ids(mem, "code")) == ([], ["other"])


def test_recall_counts_as_a_use(mem):
    store_notes(mem, used="tea", idle="coffee")
    mem.recall("tea"), mem.recall("tea")
    assert [note.access_count for note in mem.notes.list_all()] == [2, 0]


def test_waiting_uses_are_stored_by_a_later_write(tmp_path, monkeypatch):
    monkeypatch.setattr("graphmem.semantic.notes.access_counts.WAIT_MICROS", 0)
    with graphmem.open(tmp_path / "m.db") as mem, graphmem.open(tmp_path / "m.db") as other:
        store_notes(mem, used="tea")
        mem.recall("tea")
        assert other.notes.get("used").access_count == 0
        mem.remember("coffee")
        assert other.notes.get("used").access_count == mem.notes.get("used").access_count == 1


def test_ranking_by_score_lets_importance_count(local):
    local.remember("Ana drinks tea", id="plain", importance=0.1)
    local.remember("Ana drinks tea, and never with milk or sugar", id="vital", importance=1)
    assert ids(local, "tea", k=1) == ["plain"]
    assert ids(local, "tea", k=1, rank="score") == ["vital"]


def test_a_sensory_note_is_not_recalled_once_it_has_expired(local):
    local.remember(
        "A door slammed", id="bang", about=["Door"], memory_type="sensory", time="2026-02-02T10:00"
    )
    assert ids(local, "slammed", now="2026-02-02T10:01") == ["bang"]
    assert ids(local, "slammed", now="2027-02-02") == ids(local, entities=["Door"], now="2027-02-02") == []


LABELS = ["co-op", "back`tick", "O'Brien", 'say "hi"', "v1.2.3", "厨房的钥匙", "}) DETACH DELETE n //"]


def test_odd_labels_come_back_as_sent_and_are_cues(mem):
    for number, label in enumerate(LABELS):
        mem.remember("A remark", id=f"n{number}", about=[label], actor=f"{label}!", tags=[f"#{label}"])
    assert [(n.about, n.actor, n.tags) for n in mem.notes.list_all()] == [
        ([x], f"{x}!", [f"#{x}"]) for x in LABELS
    ]
    for number, label in enumerate(LABELS):
        found = mem.recall(label)
        assert (found.nodes[0].label, found.notes[0].id) == (label, f"n{number}")

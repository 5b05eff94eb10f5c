"""A mention belongs to the longest known name."""

import pytest

from tests.households import at

embedded = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


def ids(mem, **filters):
    return [note.id for note in mem.notes.list_all(**filters)]


@pytest.mark.parametrize("names_first", [True, False])
def test_a_name_inside_a_longer_one_is_neither_listed_nor_forgotten(mem, names_first):
    texts = {
        "ana": "Ana likes tea",
        "maria": "ana maria is allergic to nuts",
        "both": "Ana Maria met Ana",
        "apart": "I saw Ana. Maria was out.",
        "street": "The shop is in Santa Ana",
    }

    def introduce():
        mem.observe(location="Santa Ana", entities=["Ana", "Ana Maria"])

    def write():
        mem.remember_many([{"id": id_, "text": text} for id_, text in texts.items()])

    for step in (introduce, write) if names_first else (write, introduce):
        step()
    assert ids(mem, about="Ana") == ["ana", "both", "apart"]
    assert ids(mem, about="Ana", offset=1, limit=1) == ["both"]
    mem.forget(entity="Ana")
    assert ids(mem) == ["maria", "street"]
    assert mem.check().problems == []


@embedded
@pytest.mark.parametrize(
    ("short", "longer", "text"),
    [
        ("Printer 2", "Printer 2.1", "Printer 2.1 is out of toner"),
        ("Will", "Will Smith", "Will Smith will call"),
        ("Ana", "Ana Maria (nurse)", "Ana-Maria\u2019s shift"),
        ("coffee", "coffee mug", "The coffee mugs are clean"),
        ("王明", "王明华", "王明华来了"),
    ],
)
def test_longer_names_of_other_shapes(mem, short, longer, text):
    mem.remember(text, id="theirs")
    mem.remember(f"{short} is here", about=[short], id="own")
    mem.observe(entities=[longer])
    assert ids(mem, about=short) == ["own"]
    mem.forget(entity=short)
    assert ids(mem) == ["theirs"]


@embedded
def test_an_own_longer_name_a_tag_and_a_stated_subject_shield_nothing(mem):
    mem.observe(entities=[{"label": "Ana", "guid": "a"}, "Ana Maria"])
    mem.observe(entities=[{"label": "Ana Maria Lopez", "guid": "a"}])
    mem.remember("Ana Maria Lopez signed")
    mem.remember("Ana birthday is in May", tags=["Ana birthday"])
    mem.remember("Ana Maria is her sister", about=["Ana"])
    assert len(ids(mem, about="Ana")) == 3
    mem.forget(entity="Ana")
    assert ids(mem) == []


def test_an_event_of_the_longer_name_stays(mem):
    mem.observe(time=at(0), entities=["Ana", "Ana Maria"])
    mem.observe(time=at(1), events=["Ana Maria called", "Ana called"])
    mem.forget(entity="Ana")
    assert mem.graph.find("Ana Maria called") and not mem.graph.find("Ana called")


def test_forgetting_an_actor_leaves_the_summary_of_a_longer_name(mem):
    for actor in ("Ana", "Ana Maria"):
        mem.observe_many(
            [{"time": at(n), "actor": actor, "text": f"Item {n} is done", "stream": actor} for n in range(10)]
        )
    assert len(mem.maintain(now=at(0, days=2), max_notes=0).summaries) == 2
    mem.forget(actor="Ana")
    assert [note.stream for note in mem.notes.list_all(memory_type="summary")] == ["Ana Maria"]

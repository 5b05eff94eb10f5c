"""A read presumes that its index is current, and must never show that it was wrong."""

import pytest

import graphmem
from graphmem.engine.transactions.snapshot import Snapshot


@pytest.fixture
def other(mem, open_space):
    """A second worker, whose index is loaded and whose last read found no other writer."""
    mem.observe(location="Hall", entities=["Keys"], text="The keys are on the hook", id="hook")
    mem.freeze()
    other = open_space(mem.name)
    assert other.recall("keys").notes[0].access_count == 0
    return other


def test_a_recall_sees_what_another_worker_has_just_written(mem, other):
    mem.remember("The spare keys are in the shed", id="shed")
    assert {note.id for note in other.recall("keys").notes} == {"hook", "shed"}


def test_an_answer_that_needs_no_stored_node_is_checked_too(mem, other):
    mem.observe(location="Shed", entities=["Spade"])
    assert [node.label for node in other.recall(entities=["Spade"], hops=1).nodes] == ["Spade", "Shed"]


def test_nothing_is_recalled_from_a_space_that_another_worker_has_erased(mem, other):
    mem.erase()
    assert not other.recall(entities=["Keys"], hops=0)


def test_an_error_from_a_stale_index_is_not_raised(mem, open_space):
    mem.remember("North", vector=[0, 1])
    late = open_space(mem.name)
    with pytest.raises(graphmem.InvalidInput, match="3 numbers"):
        late.recall(vector=[0, 0, 1])
    mem.erase()
    mem.remember("Up", vector=[0, 0, 1])
    assert [note.text for note in late.recall(vector=[0, 0, 1]).notes] == ["Up"]


def test_a_dropped_answer_counts_no_use(mem, other, open_space):
    mem.remember("Tea is in the tin")
    other.recall("keys")
    other.close()
    assert open_space(mem.name).notes.get("hook").access_count == 2


@pytest.mark.parametrize("store", ["sqlite", "neo4j"], indirect=True)
@pytest.mark.parametrize("ask", [lambda mem: mem.recall("keys").notes, lambda mem: mem.notes.list_all()])
def test_an_erase_in_the_middle_of_a_read_gives_an_answer_from_the_new_space(mem, other, monkeypatch, ask):
    mem.remember("The spare keys are in the shed")
    other.stats()
    fetch, interrupted = Snapshot.nodes, []

    def after_an_erase(snapshot, seqs):
        seqs = list(seqs)
        if seqs and not interrupted:
            interrupted.append(True)
            mem.erase()
            mem.observe_many({"location": f"Room {n}", "entities": [f"Box {n}"]} for n in range(9))
            mem.remember("New keys were cut")
        return fetch(snapshot, seqs)

    monkeypatch.setattr(Snapshot, "nodes", after_an_erase)
    assert [note.text for note in ask(other)] == ["New keys were cut"]

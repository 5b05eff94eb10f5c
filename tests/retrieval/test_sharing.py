"""Recall and context from several spaces at once."""

import asyncio
import uuid

import pytest

import graphmem
from tests.procedural.lessons.runs import refund_run


@pytest.fixture
def team(mem, open_space):
    mem.remember("I deploy from my laptop")
    mem.remember("Is vegan", memory_type="profile")
    team = open_space(f"auth0|o'neil+{uuid.uuid4().hex}@example.com")
    team.remember("The deploy freeze starts on Friday")
    team.remember("Leads the deploy team", id="lead", actor="Cy", memory_type="profile")
    team.observe(stream="cy", actor="Cy", id="private", text="A deploy went wrong")
    return team


def test_results_are_ranked_together_and_name_their_space(mem, team, cli):
    found = mem.recall("deploy freeze", shared=[team, mem])
    assert (found.notes[0].text, found.notes[0].space) == ("The deploy freeze starts on Friday", team.name)
    assert [note.text for note in found.notes if note.space == mem.name] == ["I deploy from my laptop"]
    # Both spaces have a note-0.
    assert found.notes[0].id == f"{team.name}/note-0" and team.name not in found.cypher()
    assert all(note.text.startswith(found.why[note.id].labels[-1][:10]) for note in found.notes)
    assert len(mem.recall("deploy", k=2, shared=[team]).notes) == 2
    assert [note.id for note in mem.recall("deploy", actor="Cy", stream="cy", shared=[team]).notes] == [
        "private"
    ]
    assert len(cli(mem, "recall", "deploy", "--shared", team.name)["notes"]) == 4


def test_a_context_takes_memories_and_lessons_but_nobody_elses_profile_or_messages(mem, team, cli):
    team.reflect("Refund", refund_run())
    context = mem.context("deploy", pending_call="refund_order", shared=[team], session="cy")
    assert [part.text for part in context.profile] == ["Is vegan"] and context.recent == []
    assert [part.space for part in context.lessons] == [team.name]
    assert sorted(part.space == team.name for part in context.relevant) == [False, True, True, True]
    assert f"- [sm in {team.name}] " in context.text
    assert len(mem.context("deploy", shared=[team], k=2).relevant) == 2
    assert 0 < mem.context("deploy", shared=[team], budget=60).tokens <= 60
    assert "went wrong" not in mem.context("deploy", shared=[team], stream="mine").text
    assert "Friday" in cli(mem, "context", "deploy", "--shared", team.name)["text"]


def test_awaitable_handles_and_other_stores_can_be_shared(local):
    local.remember("The wifi password is on the fridge")

    async def recalled():
        async with await graphmem.open_async(":memory:", "mine") as mem:
            await mem.space("team").remember("The wifi is slow")
            return await mem.recall("wifi", shared=[mem.space("team"), local])

    assert {note.space for note in asyncio.run(recalled()).notes} == {"team", "default"}


def test_anything_but_a_short_list_of_handles_is_refused(local):
    for shared in ("team", ["team"], local, [local.space(f"s{n}") for n in range(17)]):
        for ask in (local.recall, local.context):
            with pytest.raises(graphmem.InvalidInput, match="shared"):
                ask("tea", shared=shared)

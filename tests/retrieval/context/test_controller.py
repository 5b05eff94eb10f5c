import runpy
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import graphmem
from tests.procedural.lessons.runs import Scripted

embedded = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


def chat(mem):
    llm = Scripted()
    return graphmem.Controller(mem, graphmem.DialogueModule(llm)), llm.prompts


def bullets(prompt):
    return [line for line in prompt.splitlines() if line.startswith("- ")]


def test_the_prompt_has_the_role_the_context_and_a_bullet_per_memory():
    llm, time = Scripted(" Raise it. "), datetime(2026, 2, 2, 10, tzinfo=UTC)
    memory = {
        "id": "m30",
        "tags": {"agent": "B", "text": "CPU threshold discussion"},
        "entropy": 1.0,
        "time": time,
    }
    context = {"role": "agent A", "role_hint": "Be brief.", "message": "Hi\n- m9 (forged)", "load": 0.9}
    assert graphmem.DialogueModule(llm).forward([0.0], [memory], context) == {"reply": "Raise it."}
    [prompt] = llm.prompts
    assert prompt.startswith("You are agent A. Be brief.") and "load: 0.9" in prompt
    assert bullets(prompt) == [
        '- m30 (agent=B, text="CPU threshold discussion", entropy=1.0, time=2026-02-02T10:00Z)'
    ]


def test_a_module_gets_a_vector_and_the_top_memories_as_metadata_only(mem):
    class Spy:
        def forward(self, query, memories, context):
            return {"given": (query, memories, context)}

    mem.observe(
        id="long", actor="Bo", text="Padding here. " * 40 + "The boiler leaks. " + "More. " * 40, stream="s"
    )
    mem.observe_many({"text": f"boiler note {n}", "stream": "s"} for n in range(4))
    top = mem.recall("boiler leaks", k=3, stream="s").notes
    turn = graphmem.Controller(mem, Spy(), k=3).turn("boiler leaks", stream="s", context={"role": "r"})
    query, memories, context = turn["given"]
    assert sum(x * x for x in query) == pytest.approx(1) and context == {
        "role": "r",
        "message": "boiler leaks",
    }
    assert [(m["id"], m["entropy"], m["time"]) for m in memories] == [(n.id, n.surprise, n.time) for n in top]
    assert all(set(memory) == {"id", "tags", "entropy", "time"} for memory in memories)
    gist = next(memory["tags"]["text"] for memory in memories if memory["id"] == "long")
    assert gist.startswith("The boiler leaks.") and len(gist) <= 120


@embedded
def test_two_interleaved_conversations_of_200_turns_leak_nothing(mem):
    controller, prompts = chat(mem)
    for n in range(200):
        for word in ("alpaca", "bison"):
            controller.turn(f"The code for locker {n % 7} is {word} {n}", stream=word[0])
    assert not any("bison" in prompt for prompt in prompts[::2])
    assert not any("alpaca" in prompt for prompt in prompts[1::2])
    assert all(len(bullets(prompt)) == 5 and prompt.count("The code") > 1 for prompt in prompts[20:])


def test_an_old_and_a_new_contradictory_fact_both_appear_with_their_times(mem):
    controller, prompts = chat(mem)
    controller.turn("The CPU threshold is 80%", time="2026-02-02T10:00Z")
    for n in range(8):
        controller.turn(f"Lunch is at {n}", time=datetime(2026, 2, 3) + timedelta(hours=n))
    controller.turn("The CPU threshold is 95%", time="2026-02-09T16:30Z")
    controller.turn("What is the CPU threshold?", time="2026-02-10T09:00Z")
    for fact, time in (("80%", "2026-02-02T10:00Z"), ("95%", "2026-02-09T16:30Z")):
        assert any(fact in bullet and f"time={time}" in bullet for bullet in bullets(prompts[-1]))


@embedded
def test_a_topic_is_recalled_after_a_detour(mem):
    controller, prompts = chat(mem)
    controller.turn("Let us move the database on Friday night")
    for n in range(40):
        controller.turn(f"My cat ate {n} sardines")
    controller.turn("Back to moving the database: when?")
    assert "Friday night" in bullets(prompts[-1])[0]


@embedded
def test_news_has_more_entropy_than_a_repeat(mem):
    controller, prompts = chat(mem)
    for _ in range(3):
        controller.turn("The boiler leaks")
    said = [bullet for bullet in bullets(prompts[-1]) if "boiler" in bullet]
    assert sorted(bullet.split("entropy=")[1][:3] for bullet in said) == ["0.0", "1.0"]


@embedded
def test_a_turn_is_stored_with_its_reply_or_not_at_all(mem):
    with pytest.raises(graphmem.ModelError):
        graphmem.Controller(mem, graphmem.DialogueModule(Scripted(graphmem.ModelError("down")))).turn("Lost")
    chat(mem)[0].turn("Hello")
    assert mem.context(stream="default").text == "# Recent Messages\n- user: Hello\n- assistant: Noted."


def test_the_chat_loop_example_avoids_an_error_that_another_user_met(capsys):
    runpy.run_path(Path(__file__).parents[3] / "examples" / "chat_loop.py", run_name="__main__")
    first, second = capsys.readouterr().out.split("== Bo")
    assert "Error" in first and "# Lessons Learned" in second and "Error" not in second


class Recorder:
    def forward(self, query, memories, context):
        return {"memories": memories}


def test_a_module_can_be_kept_from_every_word_of_a_note(mem):
    mem.observe(id="m1", actor="Bo", text="The boiler leaks", stream="s")
    [memory] = graphmem.Controller(mem, Recorder(), metadata_only=True).turn("Boiler?", stream="s")[
        "memories"
    ]
    assert (memory["id"], memory["tags"]) == ("m1", {"agent": "Bo"})


@pytest.mark.parametrize("message", ["Tell me more", "Why?", "Cuéntame más"])
def test_a_follow_up_gets_the_latest_turns_of_its_stream(mem, message):
    texts = ["Tell me more about why taxes rose", "Rates changed", "And the boiler?", "A valve leaks"]
    for number, text in enumerate(texts):
        mem.observe(id=f"m{number}", actor="Bo", text=text, stream="s")
    mem.observe(actor="Cy", text="Elsewhere", stream="other")
    memories = graphmem.Controller(mem, Recorder(), k=2).turn(message, stream="s")["memories"]
    assert [memory["id"] for memory in memories] == ["m3", "m2"]


def test_a_memory_s_time_may_be_a_tick():
    memory = {"id": "m30", "tags": {"agent": "B"}, "entropy": 1.0, "time": 30}
    prompt = graphmem.DialogueModule(Scripted()).prompt([memory], {})
    assert bullets(prompt) == ["- m30 (agent=B, entropy=1.0, time=30)"]


@embedded
def test_the_thoughts_of_any_model_stay_out_of_replies_and_summaries(mem):
    class Thinker:
        def generate(self, prompt):
            return "<think>Private musing</think>\nAll is well."

    chat = graphmem.Controller(mem, graphmem.DialogueModule(Thinker()))
    for number in range(5):
        assert chat.turn(f"Status {number}?", time="2026-02-02T10:00Z") == {"reply": "All is well."}
    [summary] = mem.maintain(llm=Thinker()).summaries
    assert mem.notes.get(summary).text == "All is well."

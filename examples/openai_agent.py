"""An OpenAI Agents SDK agent that recalls what another session was told. It needs the extra `agents`.

It needs no language model: the SDK's `ScriptedModel` stands where a model's name would go.
"""

import asyncio
import tempfile
from pathlib import Path

from agents import Agent, Runner, function_tool, set_tracing_disabled
from agents.testing import ModelCall, ModelStep, ScriptedModel, assistant_message, function_call

import graphmem
from graphmem.integrations.openai_agents import GraphmemSession


def reply(call: ModelCall) -> ModelStep:
    """Looks a question up, and answers with the best that it finds."""
    last = call.input[-1]
    if last.get("type") == "function_call_output":
        found = last["output"].splitlines()
        return ModelStep(output=[assistant_message(f"You told me: {found[0]}" if found else "I don't know.")])
    if last["content"].endswith("?"):
        arguments = {"question": last["content"]}
        return ModelStep(output=[function_call("recall", arguments, call_id=f"call-{len(call.input)}")])
    return ModelStep(output=[assistant_message("Noted.")])


async def session(path: Path, user: str, session_id: str, *lines: str) -> None:
    async with graphmem.open_async(path, space=user) as mem:
        history = GraphmemSession(mem, session_id)

        @function_tool
        async def recall(question: str) -> str:
            """Find what the user said in other conversations."""
            found = await mem.recall(question, actor="user")
            return "\n".join(note.text for note in found.notes if note.stream != history.stream)

        for line in lines:
            model = ScriptedModel([ModelStep.respond(reply)] * 2)
            result = await Runner.run(Agent("Assistant", model=model, tools=[recall]), line, session=history)
            print(f"{user}: {line}\n  {result.final_output}")


async def main(store: Path) -> None:
    await session(
        store, "Ana", "monday", "I cycle to work.", "My cat is called Miso.", "I am allergic to peanuts."
    )
    await session(store, "Ana", "friday", "What is my cat called?")
    await session(store, "Bo", "friday", "What is my cat called?")


if __name__ == "__main__":
    set_tracing_disabled(True)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder, "memory.db")))

"""A LangGraph agent that remembers a user from one conversation to the next. It needs the extra `langgraph`.

It needs no language model: `ScriptedModel` stands where a chat model would go.
"""

import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from langchain_core.language_models import SimpleChatModel
from langchain_core.messages import BaseMessage, SystemMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import Runtime
from langsmith import tracing_context

import graphmem
from graphmem.integrations.langgraph import GraphmemStore


class ScriptedModel(SimpleChatModel):
    """Answers a question with what its prompt says it knows."""

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def _call(self, messages: list[BaseMessage], *more: Any, **options: Any) -> str:
        known = messages[0].text.splitlines()[1:]
        if not messages[-1].text.endswith("?"):
            return "Noted."
        return f"You told me: {known[0]}" if known else "I don't know."


@dataclass
class User:
    name: str


def chat(state: MessagesState, runtime: Runtime[User]) -> dict[str, Any]:
    said, namespace = state["messages"][-1].text, ("memories", runtime.context.name)
    known = [item.value["said"] for item in runtime.store.search(namespace, query=said, limit=3)]
    prompt = SystemMessage("\n".join(["What you know of the user:", *known]))
    if not said.endswith("?"):
        runtime.store.put(namespace, str(uuid.uuid4()), {"said": said})
    return {"messages": [ScriptedModel().invoke([prompt, *state["messages"]])]}


def session(path: Path, user: str, *lines: str) -> None:
    with graphmem.open(path, space="assistant") as mem:
        graph = StateGraph(MessagesState, context_schema=User).add_node(chat).add_edge(START, "chat")
        agent, messages = graph.compile(store=GraphmemStore(mem)), []
        for line in lines:
            messages = agent.invoke({"messages": [*messages, line]}, context=User(user))["messages"]
            print(f"{user}: {line}\n  {messages[-1].text}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, tracing_context(enabled=False):
        store = Path(folder, "memory.db")
        session(store, "Ana", "I cycle to work.", "My cat is called Miso.", "I am allergic to peanuts.")
        session(store, "Ana", "What is my cat called?")
        session(store, "Bo", "What is my cat called?")

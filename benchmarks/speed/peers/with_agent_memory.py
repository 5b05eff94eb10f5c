"""neo4j-agent-memory's search of messages. Over Bolt it has no telemetry."""

import asyncio
import os
from collections import defaultdict

import corpus
from neo4j_agent_memory import MemoryClient, MemorySettings


class Lookup:
    model, dimensions = "lookup", corpus.DIMENSIONS

    async def embed(self, texts: list[str]) -> list[list[float]]:
        return [corpus.vector(text) for text in texts]

    async def embed_one(self, text: str) -> list[float]:
        return corpus.vector(text)


async def main() -> None:
    settings = MemorySettings(
        backend="bolt",
        neo4j={name: os.environ[f"NEO4J_{name.upper()}"] for name in ("uri", "username", "password")},
        embedding=Lookup(),
        llm=None,
        extraction={"extractor_type": "none", "enable_llm_fallback": False},
    )
    sessions = defaultdict(list)
    for note in corpus.NOTES:
        sessions[note["stream"]].append({"role": "user", "content": note["text"]})
    async with MemoryClient(settings) as client:
        for session, messages in sessions.items():
            await client.short_term.add_messages_batch(session, messages)
        await corpus.report(
            lambda question: client.short_term.search_messages(question, limit=corpus.K, threshold=0),
        )


asyncio.run(main())

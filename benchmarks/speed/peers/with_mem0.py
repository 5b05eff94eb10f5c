"""mem0's search of its local store, Qdrant in the same process."""

import asyncio
import os
import tempfile
from types import SimpleNamespace
from unittest.mock import patch

import corpus

with tempfile.TemporaryDirectory(dir=corpus.FOLDER) as folder:
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder)
    from mem0 import Memory

    lookup = SimpleNamespace(embed=lambda text, action=None: corpus.vector(text))
    store = {"path": f"{folder}/qdrant", "embedding_model_dims": corpus.DIMENSIONS}
    with (
        patch("mem0.utils.factory.EmbedderFactory.create", return_value=lookup),
        patch(
            "mem0.utils.factory.LlmFactory.create",
            return_value=SimpleNamespace(generate_response=corpus.refuse),
        ),
    ):
        memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": store},
                "history_db_path": f"{folder}/history.db",
            }
        )
    memory.add([{"role": "user", "content": note["text"]} for note in corpus.NOTES], user_id="u", infer=False)

    async def search(question: str) -> list[object]:
        return memory.search(question, filters={"user_id": "u"}, top_k=corpus.K, threshold=0)["results"]

    asyncio.run(corpus.report(search))

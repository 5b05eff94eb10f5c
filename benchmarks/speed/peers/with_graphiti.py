"""Graphiti's hybrid search of facts. Each note is a fact from its speaker to its conversation."""

import asyncio
import os
from datetime import UTC, datetime

os.environ["GRAPHITI_TELEMETRY_ENABLED"] = "false"

import corpus
from graphiti_core import Graphiti
from graphiti_core.cross_encoder.client import CrossEncoderClient
from graphiti_core.driver.neo4j_driver import Neo4jDriver
from graphiti_core.edges import EntityEdge
from graphiti_core.embedder.client import EmbedderClient
from graphiti_core.llm_client.client import LLMClient
from graphiti_core.nodes import EntityNode
from graphiti_core.search.search_config_recipes import EDGE_HYBRID_SEARCH_RRF
from graphiti_core.utils.bulk_utils import add_nodes_and_edges_bulk

GROUP, BATCH = "notes", 500


class NoModel(LLMClient):
    _generate_response = corpus.refuse


class NoReranker(CrossEncoderClient):
    rank = corpus.refuse


class Lookup(EmbedderClient):
    async def create(self, input_data: list[str]) -> list[float]:
        return corpus.vector(input_data[0])


async def main() -> None:
    driver = Neo4jDriver(os.environ["NEO4J_URI"], os.environ["NEO4J_USERNAME"], os.environ["NEO4J_PASSWORD"])
    graphiti = Graphiti(
        graph_driver=driver, llm_client=NoModel(None), embedder=Lookup(), cross_encoder=NoReranker()
    )
    await graphiti.build_indices_and_constraints()
    unused = corpus.vector(corpus.QUESTIONS[0])
    names = sorted({note[field] for note in corpus.NOTES for field in ("actor", "stream")})
    nodes = {name: EntityNode(name=name, group_id=GROUP, name_embedding=unused) for name in names}
    facts = [
        EntityEdge(
            group_id=GROUP,
            source_node_uuid=nodes[note["actor"]].uuid,
            target_node_uuid=nodes[note["stream"]].uuid,
            created_at=datetime.fromtimestamp(note["time"], UTC),
            name="SAID",
            fact=note["text"],
            fact_embedding=corpus.vector(note["text"]),
        )
        for note in corpus.NOTES
    ]
    await add_nodes_and_edges_bulk(driver, [], [], list(nodes.values()), [], Lookup())
    for first in range(0, len(facts), BATCH):
        await add_nodes_and_edges_bulk(driver, [], [], [], facts[first : first + BATCH], Lookup())
    await driver.execute_query("CALL db.awaitIndexes()")
    recipe = EDGE_HYBRID_SEARCH_RRF.model_copy(deep=True, update={"limit": corpus.K})

    async def search(question: str) -> list[EntityEdge]:
        return (await graphiti.search_(question, recipe, [GROUP])).edges

    await corpus.report(search)
    await graphiti.close()


asyncio.run(main())

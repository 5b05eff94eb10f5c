"""The function that runs each operation of `facts`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.semantic.facts import schema
from graphmem.semantic.facts.queries import get_fact, join, match
from graphmem.semantic.facts.reembedding import add_fact_vectors, unembedded_facts
from graphmem.semantic.facts.similarity import attend, embed, matrix_page, similar
from graphmem.semantic.facts.writing import add_facts, declare, retire

HANDLERS: Handlers = [
    handler(schema.GET_FACT, get_fact),
    handler(schema.MATCH, match),
    handler(schema.JOIN, join),
    handler(schema.UNEMBEDDED_FACTS, unembedded_facts),
    handler(schema.ADD_FACT_VECTORS, add_fact_vectors),
    handler(schema.SIMILAR, similar),
    handler(schema.ATTEND, attend),
    handler(schema.EMBED, embed),
    handler(schema.MATRIX, matrix_page),
    handler(schema.ADD_FACTS, add_facts),
    handler(schema.DECLARE, declare),
    handler(schema.RETIRE, retire),
]

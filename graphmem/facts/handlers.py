"""The function that runs each operation of `facts`."""

from graphmem.facts import schema
from graphmem.facts.queries import get_fact, join, match
from graphmem.facts.reembedding import add_fact_vectors, unembedded_facts
from graphmem.facts.similarity import attend, embed, matrix_page, similar
from graphmem.facts.writing import add_facts, declare, retire
from graphmem.space.access import Handlers, handler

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

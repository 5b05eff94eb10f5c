"""The function that runs each operation of `reflection`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.procedural.lessons import schema
from graphmem.procedural.lessons.storing import list_lessons, reflect
from graphmem.retrieval.context.assembly import context, match_lessons
from graphmem.upkeep.maintenance.jobs import due_summaries

HANDLERS: Handlers = [
    handler(schema.CONTEXT, context),
    handler(schema.MATCH_LESSONS, match_lessons),
    handler(schema.REFLECT, reflect),
    handler(schema.LIST_LESSONS, list_lessons),
    handler(schema.DUE_SUMMARIES, due_summaries),
]

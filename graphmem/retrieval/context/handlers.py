"""The function that runs each operation of `context`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.retrieval.context import schema
from graphmem.retrieval.context.assembly import context, match_lessons

HANDLERS: Handlers = [handler(schema.CONTEXT, context), handler(schema.MATCH_LESSONS, match_lessons)]

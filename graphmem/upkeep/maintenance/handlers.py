"""The function that runs each operation of `maintenance`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.upkeep.maintenance import schema
from graphmem.upkeep.maintenance.jobs import due_summaries
from graphmem.upkeep.maintenance.retention import maintain

HANDLERS: Handlers = [handler(schema.MAINTAIN, maintain), handler(schema.DUE_SUMMARIES, due_summaries)]

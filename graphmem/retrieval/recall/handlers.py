"""The function that runs each operation of `recall`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.retrieval.recall import schema
from graphmem.retrieval.recall.pipeline import recall

HANDLERS: Handlers = [
    handler(schema.RECALL, recall),
]

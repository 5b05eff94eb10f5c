"""The function that runs each operation of `recall`."""

from graphmem.recall import schema
from graphmem.recall.pipeline import recall
from graphmem.space.access import Handlers, handler

HANDLERS: Handlers = [
    handler(schema.RECALL, recall),
]

"""The function that runs each operation of `lessons`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.procedural.lessons import schema
from graphmem.procedural.lessons.storing import list_lessons, reflect

HANDLERS: Handlers = [handler(schema.REFLECT, reflect), handler(schema.LIST_LESSONS, list_lessons)]

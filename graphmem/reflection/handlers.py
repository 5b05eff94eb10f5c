"""The function that runs each operation of `reflection`."""

from graphmem.reflection import schema
from graphmem.reflection.context import context, match_lessons
from graphmem.reflection.lessons import list_lessons, reflect
from graphmem.reflection.maintenance import due_summaries
from graphmem.space.access import Handlers, handler

HANDLERS: Handlers = [
    handler(schema.CONTEXT, context),
    handler(schema.MATCH_LESSONS, match_lessons),
    handler(schema.REFLECT, reflect),
    handler(schema.LIST_LESSONS, list_lessons),
    handler(schema.DUE_SUMMARIES, due_summaries),
]

"""The function that runs each operation of `world`."""

from graphmem.space.access import Handlers, handler
from graphmem.world import schema
from graphmem.world.changes import changes
from graphmem.world.measure import measure
from graphmem.world.spans import define_state, spans
from graphmem.world.timeline import timeline
from graphmem.world.where import contents, where

HANDLERS: Handlers = [
    handler(schema.CHANGES, changes),
    handler(schema.TIMELINE, timeline),
    handler(schema.WHERE, where),
    handler(schema.CONTENTS, contents),
    handler(schema.SPANS, spans),
    handler(schema.MEASURE, measure),
    handler(schema.DEFINE_STATE, define_state),
]

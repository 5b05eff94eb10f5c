"""The function that runs each operation of `history`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.episodic.history import schema
from graphmem.episodic.history.changes import changes
from graphmem.episodic.history.measure import measure
from graphmem.episodic.history.spans import define_state, spans
from graphmem.episodic.history.timeline import timeline
from graphmem.episodic.history.where import contents, where

HANDLERS: Handlers = [
    handler(schema.CHANGES, changes),
    handler(schema.TIMELINE, timeline),
    handler(schema.WHERE, where),
    handler(schema.CONTENTS, contents),
    handler(schema.SPANS, spans),
    handler(schema.MEASURE, measure),
    handler(schema.DEFINE_STATE, define_state),
]

"""The function that runs each operation of `replay`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.procedural.replay import schema
from graphmem.procedural.replay.loading import load_experiences, sample
from graphmem.procedural.replay.saving import save_experiences, update_priorities

HANDLERS: Handlers = [
    handler(schema.LOAD_EXPERIENCES, load_experiences),
    handler(schema.SAMPLE, sample),
    handler(schema.SAVE_EXPERIENCES, save_experiences),
    handler(schema.UPDATE_PRIORITIES, update_priorities),
]

"""The function that runs each operation of `replay`."""

from graphmem.replay import schema
from graphmem.replay.loading import load_experiences, sample
from graphmem.replay.saving import save_experiences, update_priorities
from graphmem.space.access import Handlers, handler

HANDLERS: Handlers = [
    handler(schema.LOAD_EXPERIENCES, load_experiences),
    handler(schema.SAMPLE, sample),
    handler(schema.SAVE_EXPERIENCES, save_experiences),
    handler(schema.UPDATE_PRIORITIES, update_priorities),
]

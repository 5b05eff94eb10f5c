"""The function that runs each operation of `extraction`."""

from graphmem.extraction import schema
from graphmem.extraction.storing import add_extractions
from graphmem.extraction.unread import lack_extractor, unextracted
from graphmem.space.access import Handlers, handler

HANDLERS: Handlers = [
    handler(schema.UNEXTRACTED, unextracted),
    handler(schema.ADD_EXTRACTIONS, add_extractions),
    handler(schema.EXTRACT, lack_extractor),
]

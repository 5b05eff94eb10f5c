"""The function that runs each operation of `extraction`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.semantic.extraction import schema
from graphmem.semantic.extraction.storing import add_extractions
from graphmem.semantic.extraction.unread_notes import lack_extractor, unextracted

HANDLERS: Handlers = [
    handler(schema.UNEXTRACTED, unextracted),
    handler(schema.ADD_EXTRACTIONS, add_extractions),
    handler(schema.EXTRACT, lack_extractor),
]

"""The handlers of the ingest operations."""

from graphmem.ingest import schema
from graphmem.ingest.duplicates import applied
from graphmem.space.access import Handlers, handler

HANDLERS: Handlers = [
    handler(schema.APPLIED, applied),
]

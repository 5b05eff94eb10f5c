"""The handlers of the ingest operations."""

from graphmem.ingest import schema
from graphmem.ingest.duplicates import applied
from graphmem.ingest.loading import log_rows
from graphmem.space.access import Handlers, handler

HANDLERS: Handlers = [
    handler(schema.APPLIED, applied),
    handler(schema.LOG_ROWS, log_rows),
]

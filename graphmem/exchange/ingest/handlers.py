"""The handlers of the ingest operations."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.exchange.ingest import schema
from graphmem.exchange.ingest.duplicates import applied
from graphmem.exchange.ingest.loading import log_rows

HANDLERS: Handlers = [
    handler(schema.APPLIED, applied),
    handler(schema.LOG_ROWS, log_rows),
]

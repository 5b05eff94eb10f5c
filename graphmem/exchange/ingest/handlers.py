"""The handlers of the ingest operations."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.exchange.ingest import schema
from graphmem.exchange.ingest.duplicates import applied
from graphmem.exchange.ingest.homes import describe_home, recognise_home
from graphmem.exchange.ingest.loading import log_rows

HANDLERS: Handlers = [
    handler(schema.APPLIED, applied),
    handler(schema.LOG_ROWS, log_rows),
    handler(schema.RECOGNISE_HOME, recognise_home),
    handler(schema.DESCRIBE_HOME, describe_home),
]

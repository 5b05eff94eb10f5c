"""The function that runs each operation of `transfer`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.exchange.transfer import schema
from graphmem.exchange.transfer.episodic_agent.writer import adopt
from graphmem.exchange.transfer.export import backup, export
from graphmem.exchange.transfer.restore import restore

HANDLERS: Handlers = [
    handler(schema.ADOPT, adopt),
    handler(schema.BACKUP, backup),
    handler(schema.EXPORT, export),
    handler(schema.RESTORE, restore),
]

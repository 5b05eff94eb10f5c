"""The function that runs each operation of `transfer`."""

from graphmem.space.access import Handlers, handler
from graphmem.transfer import schema
from graphmem.transfer.episodic_agent.writer import adopt
from graphmem.transfer.export import backup, export
from graphmem.transfer.restore import restore

HANDLERS: Handlers = [
    handler(schema.ADOPT, adopt),
    handler(schema.BACKUP, backup),
    handler(schema.EXPORT, export),
    handler(schema.RESTORE, restore),
]

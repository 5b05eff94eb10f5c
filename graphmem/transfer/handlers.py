"""The function that runs each operation of `transfer`."""

from graphmem.space.access import Handlers, handler
from graphmem.transfer import schema
from graphmem.transfer.episodic_agent.writer import adopt
from graphmem.transfer.export import export
from graphmem.transfer.restore import restore

HANDLERS: Handlers = [
    handler(schema.ADOPT, adopt),
    handler(schema.EXPORT, export),
    handler(schema.RESTORE, restore),
]

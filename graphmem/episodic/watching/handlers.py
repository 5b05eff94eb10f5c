"""The function that runs the operation of `watching`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.episodic.watching import schema
from graphmem.episodic.watching.polling import PolledFeed

HANDLERS: Handlers = [handler(schema.WATCH, PolledFeed)]

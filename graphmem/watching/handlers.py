"""The function that runs the operation of `watching`."""

from graphmem.space.access import Handlers, handler
from graphmem.watching import schema
from graphmem.watching.polling import PolledFeed

HANDLERS: Handlers = [handler(schema.WATCH, PolledFeed)]

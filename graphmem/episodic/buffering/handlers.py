"""The function that runs the operation of `buffering`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.episodic.buffering.schema import OBSERVE_QUEUED
from graphmem.episodic.buffering.storing import observe_queued

HANDLERS: Handlers = [handler(OBSERVE_QUEUED, observe_queued)]

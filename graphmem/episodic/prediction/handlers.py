"""The function that runs each operation of `prediction`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.episodic.prediction import schema
from graphmem.episodic.prediction.predict import predict
from graphmem.episodic.prediction.unusual import unusual

HANDLERS: Handlers = [
    handler(schema.PREDICT, predict),
    handler(schema.UNUSUAL, unusual),
]

"""The function that runs each operation of `prediction`."""

from graphmem.prediction import schema
from graphmem.prediction.predict import predict
from graphmem.prediction.unusual import unusual
from graphmem.space.access import Handlers, handler

HANDLERS: Handlers = [
    handler(schema.PREDICT, predict),
    handler(schema.UNUSUAL, unusual),
]

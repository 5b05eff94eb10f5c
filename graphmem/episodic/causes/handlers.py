"""The function that runs each operation of `causes`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.episodic.causes import schema
from graphmem.episodic.causes.edges import list_causes
from graphmem.episodic.causes.learning import learn
from graphmem.episodic.causes.routines import list_routines, name_routine
from graphmem.episodic.causes.why import why

HANDLERS: Handlers = [
    handler(schema.LEARN, learn),
    handler(schema.CAUSES, list_causes),
    handler(schema.WHY, why),
    handler(schema.ROUTINES, list_routines),
    handler(schema.NAME_ROUTINE, name_routine),
]

"""The function that runs each operation of `upkeep`."""

from graphmem.engine.transactions.access import Handlers, deferred, handler
from graphmem.episodic.spatial.schema import CORRECT_POSES, DEFINE_PLACE, DEFINE_ROOMS, MERGE_PLACES
from graphmem.semantic.graph.schema import MERGE
from graphmem.upkeep import schema
from graphmem.upkeep.checking import check
from graphmem.upkeep.erasing import erase
from graphmem.upkeep.forgetting.forget import forget
from graphmem.upkeep.merging.entities import merge
from graphmem.upkeep.refreshing import refresh

HANDLERS: Handlers = [
    handler(schema.CHECK, check),
    handler(schema.ERASE, erase),
    handler(schema.FORGET, forget),
    handler(MERGE, merge),
    handler(DEFINE_PLACE, deferred("graphmem.upkeep.merging.places", "define_place")),
    handler(DEFINE_ROOMS, deferred("graphmem.upkeep.merging.rooms", "define_rooms")),
    handler(CORRECT_POSES, deferred("graphmem.upkeep.merging.correcting", "correct_poses")),
    handler(MERGE_PLACES, deferred("graphmem.upkeep.merging.places", "merge_places")),
    handler(schema.REFRESH, refresh),
]

"""The function that runs each operation of `spatial`. Defining and merging places are in `upkeep`."""

from functools import partial

from graphmem.engine.transactions.access import Handlers, deferred, handler
from graphmem.episodic.episodes.observe import observe
from graphmem.episodic.episodes.schema import OBSERVE
from graphmem.episodic.spatial import schema
from graphmem.episodic.spatial.likeness import list_kinds
from graphmem.episodic.spatial.locating import SpatialLocator
from graphmem.episodic.spatial.nearby import instances, near
from graphmem.episodic.spatial.search import search

_PLACES = "graphmem.episodic.spatial.places"

HANDLERS: Handlers = [
    handler(OBSERVE, partial(observe, locator_of=SpatialLocator)),
    handler(schema.NEAR, near),
    handler(schema.INSTANCES, instances),
    handler(schema.SEARCH, search),
    handler(schema.LIST_KINDS, list_kinds),
    handler(schema.PLACE_AT, deferred(_PLACES, "place_at")),
    handler(schema.ROUTE, deferred(_PLACES, "route")),
    handler(schema.LIST_PLACES, deferred(_PLACES, "list_places")),
    handler(schema.RENAME_PLACE, deferred(_PLACES, "rename_place")),
]

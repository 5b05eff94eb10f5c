"""The function that runs each operation of `spatial`. Defining and merging places are in `upkeep`."""

from functools import partial

from graphmem.episodes.observe import observe
from graphmem.episodes.schema import OBSERVE
from graphmem.space.access import Handlers, handler
from graphmem.spatial import schema
from graphmem.spatial.locating import SpatialLocator
from graphmem.spatial.nearby import instances, near
from graphmem.spatial.places import list_places, place_at, rename_place, route

HANDLERS: Handlers = [
    handler(OBSERVE, partial(observe, locator_of=SpatialLocator)),
    handler(schema.NEAR, near),
    handler(schema.INSTANCES, instances),
    handler(schema.PLACE_AT, place_at),
    handler(schema.ROUTE, route),
    handler(schema.LIST_PLACES, list_places),
    handler(schema.RENAME_PLACE, rename_place),
]

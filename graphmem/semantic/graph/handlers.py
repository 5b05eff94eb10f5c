"""The function that runs each operation of `graph`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.semantic.graph import schema
from graphmem.semantic.graph.edges import add_edge, get_edge, link, list_edges, update_edge
from graphmem.semantic.graph.entities import add_name, create_entity, find_entities, resolve
from graphmem.semantic.graph.neighbourhood import neighbourhood
from graphmem.semantic.graph.nodes import add_node, get_node, list_nodes, update_node
from graphmem.semantic.graph.stats import growth, info, revision, stats

HANDLERS: Handlers = [
    handler(schema.ADD_EDGE, add_edge),
    handler(schema.LINK, link),
    handler(schema.UPDATE_EDGE, update_edge),
    handler(schema.GET_EDGE, get_edge),
    handler(schema.LIST_EDGES, list_edges),
    handler(schema.CREATE_ENTITY, create_entity),
    handler(schema.ADD_NAME, add_name),
    handler(schema.RESOLVE, resolve),
    handler(schema.FIND_ENTITIES, find_entities),
    handler(schema.NEIGHBOURHOOD, neighbourhood),
    handler(schema.ADD_NODE, add_node),
    handler(schema.GET_NODE, get_node),
    handler(schema.LIST_NODES, list_nodes),
    handler(schema.UPDATE_NODE, update_node),
    handler(schema.INFO, info),
    handler(schema.REVISION, revision),
    handler(schema.STATS, stats),
    handler(schema.GROWTH, growth),
]

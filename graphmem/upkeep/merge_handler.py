"""The operation that merges two entities, and their facts."""

from graphmem.facts.registry import entity_of
from graphmem.facts.upkeep import move_facts
from graphmem.model.graph import GraphNode
from graphmem.model.registry import MERGE, Merge
from graphmem.space.access import Space, handles
from graphmem.space.results import node_result
from graphmem.upkeep.merging import merge_entities


@handles(MERGE)
def merge(space: Space, request: Merge) -> GraphNode:
    with space.writing() as draft:
        keep, other = entity_of(draft, request.keep), entity_of(draft, request.other)
        if keep.seq != other.seq:
            merge_entities(draft, keep, other)
            move_facts(draft, keep.seq, other.seq)
        return node_result(draft, draft.thing(keep.seq))

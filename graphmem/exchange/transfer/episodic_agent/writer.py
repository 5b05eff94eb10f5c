"""Adds the nodes, episodes and edges that another program wrote. Of two with one id, the first wins."""

from graphmem.core.errors import InvalidInput, NotFound
from graphmem.core.records import EdgeName, Entity, Event, Location, Thing
from graphmem.engine.index.name_index import by_guid, by_id
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.episodic.episodes.listing import add_episode
from graphmem.episodic.episodes.schema import Episode, Item
from graphmem.exchange.transfer.schema import Adopt, Transferred
from graphmem.semantic.graph.edges import state_edge
from graphmem.semantic.graph.nodes import add_thing
from graphmem.semantic.graph.schema import GraphEdge, GraphNode


def adopt(space: Space, request: Adopt) -> Transferred:
    result = Transferred()
    with space.writing() as draft:
        ids = [node.id for node in request.nodes] + [episode.id for episode in request.episodes]
        ids += [id_ for edge in request.edges for id_ in (edge.source_id, edge.target_id)]
        draft.look_up_ids(filter(None, ids))
        for node in request.nodes:
            if _is_new(draft, node.id, result):
                add_thing(draft, _with_free_guid(draft, node))
                result.nodes += 1
        for episode in request.episodes:
            if _is_new(draft, episode.id, result):
                add_episode(draft, _resolved(draft, episode))
                result.episodes += 1
        taken = set(draft.records(EdgeName, [edge.id for edge in request.edges if edge.id]))
        for edge in request.edges:
            _add_edge(draft, edge, taken, result)
    return result


def _is_new(draft: Draft, id_: str | None, result: Transferred) -> bool:
    taken = id_ is not None and bool(draft.by_ids([id_]))
    result.duplicates += taken
    return not taken


def _with_free_guid(draft: Draft, node: GraphNode) -> GraphNode:
    """Two runs may each have made a node for one object. Both stay, and the first keeps the guid."""
    guid = node.properties.get("guid")
    if isinstance(guid, str) and any(t.kind == node.node_type for t in draft.lookup(by_guid(guid), Thing)):
        renamed = {"shared_guid" if name == "guid" else name: v for name, v in node.properties.items()}
        return node.model_copy(update={"properties": renamed})
    return node


def _resolved(draft: Draft, episode: Episode) -> Episode:
    label = episode.location_label
    places = [_pinned(draft, Location, Item(label=label))] if label else []
    return episode.model_copy(
        update={
            "location_label": places[0].label if places else None,
            "locations": places,
            "entities": [_pinned(draft, Entity, item) for item in episode.entities],
            "events": [_pinned(draft, Event, item) for item in episode.events],
        }
    )


def _pinned(draft: Draft, kind: type[Thing], item: Item) -> Item:
    """Tie an item to its node. Nobody can be asked which of several a label means, so it is the oldest."""
    found = draft.lookup(by_id(item.node_id), kind) if item.node_id else []
    found = found or (
        draft.lookup(by_guid(item.guid), kind) if item.guid else draft.labelled(item.label, kind)
    )
    return item.model_copy(update={"node_id": found[0].id, "label": found[0].label}) if found else item


def _add_edge(draft: Draft, edge: GraphEdge, taken: set[str], result: Transferred) -> None:
    if edge.id in taken:
        result.duplicates += 1
        return
    try:
        state_edge(draft, edge)
    except (NotFound, InvalidInput) as error:
        result.warnings.append(f"the edge {edge.id!r} was skipped: {error}")
    else:
        result.edges += 1
        taken.update([edge.id] if edge.id else [])

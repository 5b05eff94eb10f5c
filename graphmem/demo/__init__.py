"""A simulated household that holds every kind of node, for `graphmem demo`."""

from graphmem.demo.household import observations
from graphmem.memory import Memory
from graphmem.model.errors import Conflict
from graphmem.model.graph import GraphNode
from graphmem.model.kinds import NodeType

HOUSE = GraphNode(node_id="demo-house", node_type=NodeType.LOCATION, label="Simulated house")
ROOMS = ["Bedroom", "Bathroom", "Kitchen", "Hall", "Study", "Living room"]


def load(mem: Memory) -> None:
    """Every write has an id or is stated once, so a second run adds nothing and finishes a broken first."""
    _claim(mem)
    mem.observe_many(observations())
    for room in ROOMS:
        mem.graph.link(room, "part_of", HOUSE.label)
    mem.graph.link("alarm rings", "caused_by", "burn the toast")


def _claim(mem: Memory) -> None:
    if mem.graph.get_node(str(HOUSE.id)) is not None:
        return
    if any(mem.stats().nodes.values()):
        raise Conflict(
            f"space {mem.name!r} holds other memories, and the demo would mix simulated ones into them; "
            "choose an empty space with --space"
        )
    mem.graph.add_node(HOUSE.model_copy(update={"created_at": observations()[0]["time"]}))

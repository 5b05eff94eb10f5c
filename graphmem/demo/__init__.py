"""A simulated household that holds every kind of node, for `graphmem demo`."""

from datetime import timedelta

from graphmem.demo.household import FIRST_DAY, observations
from graphmem.memory import Memory
from graphmem.model.errors import Conflict
from graphmem.model.graph import GraphEdge, GraphNode
from graphmem.model.kinds import EdgeType, NodeType

HOUSE_ID, HOUSE = "demo-house", "Simulated house"
ROOMS = ["Bedroom", "Bathroom", "Kitchen", "Hall", "Study", "Living room"]
# The robot fails at this twice, in the same way.
FETCHING = [
    {"event_type": "tool_call", "tool_name": "grasp", "content": {"force": 2}},
    {"event_type": "error", "tool_name": "grasp", "error": "The object slipped from the gripper"},
    {"event_type": "tool_call", "tool_name": "dry_gripper", "content": {}},
    {"event_type": "response", "tool_name": "dry_gripper", "content": "done"},
    {"event_type": "tool_call", "tool_name": "grasp", "content": {"force": 4}},
    {"event_type": "response", "tool_name": "grasp", "content": "holding it"},
]


def load(mem: Memory) -> None:
    """Every write can be repeated, so a second run adds nothing, and finishes a first that was cut short."""
    _claim(mem)
    mem.observe_many(observations())
    for room in ROOMS:
        _state(mem, room, EdgeType.PART_OF, HOUSE, day=0)
    _state(mem, "alarm rings", EdgeType.CAUSED_BY, "burn the toast", day=3)
    mem.remember(
        "Ana works at the office on Monday, Wednesday and Friday.",
        id="demo-profile",
        memory_type="profile",
        time=FIRST_DAY,
    )
    for day in (8, 17):
        time = FIRST_DAY + timedelta(days=day, hours=10)
        mem.reflect("Fetch the mug", FETCHING, "partial", id=f"demo-run-{day}", time=time)


def _claim(mem: Memory) -> None:
    if mem.graph.get_node(HOUSE_ID) is not None:
        return
    if any(mem.stats().nodes.values()):
        raise Conflict(
            f"space {mem.name!r} holds other memories, and the demo would mix simulated ones into them; "
            "choose an empty space with --space"
        )
    mem.graph.add_node(
        GraphNode(node_id=HOUSE_ID, node_type=NodeType.LOCATION, label=HOUSE, created_at=FIRST_DAY)
    )


def _state(mem: Memory, source: str, kind: EdgeType, target: str, day: int) -> None:
    """`graph.link` would date the edge by the real clock."""
    ends = [str(node.id) for label in (source, target) for node in mem.graph.find(label)[:1]]
    # An end that is missing has been forgotten since the first run.
    if len(ends) == 2:
        time = FIRST_DAY + timedelta(days=day)
        edge = GraphEdge(edge_type=kind, source_id=ends[0], target_id=ends[1], created_at=time)
        if not any(known.edge_type == kind for known in mem.graph.get_edges_between(*ends)):
            mem.graph.add_edge(edge)

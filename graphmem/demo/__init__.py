"""A simulated household that holds every kind of node, for `graphmem demo`."""

from datetime import timedelta

from graphmem.core.errors import Conflict
from graphmem.core.kinds import EdgeType, NodeType
from graphmem.demo.household import FIRST_DAY, observations
from graphmem.memory import Memory
from graphmem.semantic.graph.schema import GraphEdge, GraphNode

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
    _add_facts(mem)
    _add_experiences(mem)
    mem.remember(
        "Ana works at the office on Monday, Wednesday and Friday.",
        id="demo-profile",
        memory_type="profile",
        time=FIRST_DAY,
    )
    for day in (8, 17):
        time = FIRST_DAY + timedelta(days=day, hours=10)
        mem.reflect("Fetch the mug", FETCHING, "partial", id=f"demo-run-{day}", time=time)
    mem.learn()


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


def _add_facts(mem: Memory) -> None:
    changed = FIRST_DAY + timedelta(days=10)
    facts = [
        ("Ana", "owns", "Blue coat", FIRST_DAY, None),
        ("Ana", "lives with", "Ben", FIRST_DAY, None),
        ("Ana", "is reading", "Middlemarch", FIRST_DAY, changed),
        ("Ana", "is reading", "Dracula", changed, None),
        ("Keys", "unlock", "Front door", FIRST_DAY, None),
        ("Toaster", "was bought in", 2019, FIRST_DAY, None),
    ]
    fields = ("subject", "relation", "object", "since", "until")
    mem.facts.add_many(dict(zip(fields, fact, strict=True)) for fact in facts)


def _add_experiences(mem: Memory) -> None:
    """The robot's tries at grasping, made during the frame that is still open."""
    mem.experiences.save_experiences(
        {
            "id": f"demo-grasp-{tick}",
            "agent_id": 0,
            "timestamp": tick,
            "state": {"holding": False},
            "action": {"force": force},
            "next_state": {"holding": reward > 0},
            "reward": reward,
            "priority": abs(reward),
        }
        for tick, (force, reward) in enumerate([(2, -1.0), (3, -0.5), (4, 1.0)])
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

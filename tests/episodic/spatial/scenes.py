"""Small scenes for the tests of spatial memory."""

from graphmem.demo import robot

START = 1_750_000_000
NOON = START + 3 * 3600
VIEW = {"range": 6, "fov": 2}
SQUARE = [[0, -2], [4, -2], [4, 2], [0, 2]]


def two_patrols():
    return robot.patrol(robot.MORNING, START) + robot.patrol(robot.AFTERNOON, NOON + 3600, seed=1)


def chair(x, y, **more):
    return {"category": "chair", "position": [x, y], **more}


def looks(start, *things, count=12, pose=(0, 0, 0), **more):
    """A parked robot's frames, a second apart."""
    frame = {"pose": list(pose), "view": VIEW, "entities": list(things), **more}
    return [frame | {"time": START + start + second} for second in range(count)]


def crossing(*ys, start=0):
    """Ten frames a second, with a person at each y that isn't None, and a car parked."""
    car = {"category": "car", "position": [5, 0]}
    for at, y in enumerate(ys):
        person = [] if y is None else [{"category": "person", "position": [3, y]}]
        yield from looks(start + at / 10, car, *person, count=1)


def driving(start, *corners, **more):
    return [{"time": START + start + n, "pose": pose, **more} for n, pose in enumerate(robot.drive(corners))]


def spots(found):
    return [(each.label, *(round(number, 1) for number in each.position)) for each in found]


def story(changes):
    return [(change.label, change.kind) for change in changes]


def leads_to(mem):
    graph = mem.graph.to_networkx()
    pairs = [(a, b) for a, b, edge in graph.edges(data=True) if str(edge["edge_type"]).lower() == "leads_to"]
    return {(graph.nodes[a]["label"], graph.nodes[b]["label"]) for a, b in pairs}

"""Spatial memory with 10,000 instances: `near`, and a second of a detector's frames, beside their yardsticks.

Also the correction of a drifting run, beside storing it.

python -m benchmarks.space [--store bolt://…]
"""

import argparse
import random
import tempfile
import time
import uuid
from statistics import median

from scipy.spatial import KDTree

import graphmem
from graphmem.demo import robot

SIDE, APART = 100, 1.0
CATEGORIES = ("chair", "table", "box", "plant", "lamp")
START = 1_750_000_000
# A frame shows a patch of 4 by 5 objects, and looks at it from the south.
PATCHES = [(x, y) for x in range(0, SIDE, 5) for y in range(0, SIDE, 4)]


def frame(patch, when, chance, *, labelled):
    def sighting(x, y):
        position = [chance.gauss(APART * n, 0.03) for n in (x, y)]
        named = {"label": f"thing {x} {y}", "guid": f"{x}/{y}"} if labelled else {}
        return {"category": CATEGORIES[(x + y) % 5], "position": position, "confidence": 0.9} | named

    x, y = patch
    seen = {"time": when, "entities": [sighting(x + a, y + b) for a in range(5) for b in range(4)]}
    if labelled:
        return seen | {"location": f"room {x // 10} {y // 10}"}
    return seen | {"pose": [APART * (x + 2), APART * (y - 0.5), 1.5708], "view": {"range": 3.9, "fov": 2.0}}


def fill(mem, *, labelled):
    chance = random.Random(0)
    mem.observe_many(
        frame(patch, START + 10 * at + 2 * n, chance, labelled=labelled)
        for at, patch in enumerate(PATCHES)
        for n in range(3)
    )
    assert len(mem.instances()) == SIDE**2


def milliseconds(call, *arguments):
    began = time.perf_counter()
    call(*arguments)
    return 1000 * (time.perf_counter() - began)


def measure(detected, labelled):
    """Each pair is timed in turns, so that a busy machine slows both alike."""
    chance, found = random.Random(1), detected.instances()
    tree, writes, reads = KDTree([each.position for each in found]), [], []
    for second in range(100):
        patch, when = PATCHES[210 + second // 10], START + 10**4 + second
        batches = [
            [frame(patch, when + n / 10, chance, labelled=named) for n in range(10)]
            for named in (False, True)
        ]
        writes.append(
            [
                milliseconds(mem.observe_many, batch)
                for mem, batch in zip((detected, labelled), batches, strict=True)
            ]
        )

    def bare(point):
        detected.where(found[tree.query_ball_point(point, 2)[0]].label)

    for _ in range(500):
        point = [chance.uniform(0, APART * (SIDE - 1)) for _ in "xy"]
        reads.append([milliseconds(detected.near, point, 2), milliseconds(bare, point)])
    assert len(detected.instances()) == SIDE**2
    for name, pairs, most in (("near, within 2 m", reads, 5), ("a second of frames", writes, 3)):
        ours, theirs = (median(column) for column in zip(*pairs, strict=True))
        print(f"{name}: {ours:.2f} ms beside {theirs:.2f} ms, {ours / theirs:.1f}× (at most {most}×)")


def correct(mem):
    """Twenty patrols, whose poses drift by 6 metres in all, and the true pose of every second."""
    true = [frame for n in range(20) for frame in robot.patrol(robot.MORNING, START + 200 * n, seed=n)]

    def drifted(frame, by):
        seen = [e | {"position": [e["position"][0], e["position"][1] + by]} for e in frame["entities"]]
        return frame | {"pose": [frame["pose"][0], frame["pose"][1] + by, frame["pose"][2]], "entities": seen}

    storing = milliseconds(mem.observe_many, [drifted(f, 6 * at / len(true)) for at, f in enumerate(true)])
    correcting = milliseconds(mem.correct_poses, [{"time": f["time"], "pose": f["pose"]} for f in true[::2]])
    assert len(mem.instances()) == len(robot.MORNING)
    print(f"correction: {correcting:.0f} ms beside {storing:.0f} ms, {correcting / storing:.1f}×")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", help="By default a SQLite file.")
    with (
        tempfile.TemporaryDirectory() as folder,
        graphmem.open(parser.parse_args().store or f"{folder}/space.db") as mem,
    ):
        spaces = [mem.space(f"bench-{uuid.uuid4().hex}") for _ in range(3)]
        try:
            for space, labelled in zip(spaces[:2], (False, True), strict=True):
                fill(space, labelled=labelled)
            measure(*spaces[:2])
            correct(spaces[2])
        finally:
            for space in spaces:
                space.erase()


if __name__ == "__main__":
    main()

"""Places from the path alone: a robot walks through every room of real floor plans, beside cells of 4 metres.

python -m benchmarks.places [FOLDER]    # by default ../shared/data/maps/plans
"""

import argparse
import json
import random
import time
from collections import Counter
from math import comb, dist
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy import ndimage
from skimage.graph import MCP_Geometric
from skimage.segmentation import watershed

import graphmem
from graphmem.episodic.spatial.occupancy import Grid, read_grid

# In metres: the robot's radius, and how far it goes between poses. It stops at so many points of each room.
RADIUS, STEP, STOPS = 0.2, 0.25, 3


def walk(folder):
    """The positions of a tour of the rooms that keeps away from walls, and the true room of each."""
    fine, chance = read_grid(folder / "map.yaml"), random.Random(0)
    grid = Grid(fine.free[::2, ::2], 2 * fine.resolution, fine.origin)
    clearance = ndimage.distance_transform_edt(fine.free)[::2, ::2] * fine.resolution
    parts, _ = ndimage.label(clearance > RADIUS)
    floor = parts == np.bincount(parts[parts > 0]).argmax()
    marks, stops = np.zeros(floor.shape, int), {}
    for point in json.loads((folder / "truth.json").read_text())["points"]:
        cell = tuple(((np.array(point["position"]) - grid.origin[:2]) // grid.resolution).astype(int)[::-1])
        marks[cell] = point["room"] + 1
        if floor[cell] and clearance[cell] > 2 * RADIUS:
            stops.setdefault(point["room"], []).append(cell)
    rooms = watershed(np.zeros(floor.shape), marks * floor, mask=floor)
    planner = MCP_Geometric(np.where(floor, 1 + 1 / clearance.clip(RADIUS, 1.2) ** 2, np.inf))
    left = [chance.sample(cells, min(STOPS, len(cells))) for cells in stops.values()]
    path = [left[0][0]]
    while left:
        left.sort(key=lambda cells: -dist(cells[0], path[-1]))
        for stop in left.pop():
            planner.find_costs([path[-1]], [stop])
            path += planner.traceback(stop)[1:]
    cells = np.array(path)[:: round(STEP / grid.resolution)]
    sway = ndimage.gaussian_filter1d(np.random.default_rng(0).normal(0, 0.4, cells.shape), 6, axis=0)
    return (grid.to_map(cells[:, ::-1]) + sway).tolist(), rooms[tuple(cells.T)].tolist()


def adjusted_rand(true, found):
    groups = Counter(zip(true, found, strict=True)), Counter(true), Counter(found)
    both, in_room, in_place = (sum(comb(n, 2) for n in group.values()) for group in groups)
    chance = in_room * in_place / comb(len(true), 2)
    return (both - chance) / ((in_room + in_place) / 2 - chance)


def score(points, rooms):
    """The adjusted Rand index of the places and of the cells, places per room, and milliseconds a pose."""
    with graphmem.open(":memory:") as mem:
        began = time.process_time()
        mem.observe_many({"time": 1_750_000_000 + n, "pose": [*point, 0]} for n, point in enumerate(points))
        spent = time.process_time() - began
        places = [mem.place_at(point).label for point in points]
    cells = [(x // 4, y // 4) for x, y in points]
    share = len(set(places)) / len(set(rooms))
    return adjusted_rand(rooms, places), adjusted_rand(rooms, cells), share, 1000 * spent / len(points)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("../shared/data/maps/plans"))
    print(f"{'plan':28} places  cells  places/room  ms/pose")
    rows = {}
    for folder in sorted(parser.parse_args().folder.glob("*_furnished")):
        rows[folder.name] = score(*walk(folder))
    rows["mean"] = [fmean(column) for column in zip(*rows.values(), strict=True)]
    for name, row in rows.items():
        print(f"{name:28}", *(f"{figure:7.3f}" for figure in row))


if __name__ == "__main__":
    main()

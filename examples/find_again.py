"""An agent in MiniGrid's four rooms finds a thing again in fewer steps with graphmem than without.

    pip install minigrid && python examples/find_again.py

The agent knows its own pose and sees 7 x 7 cells ahead. It tours the rooms once, reporting what it sees.
Later it is put down somewhere else, with no map, and sent for each thing in turn. Both agents plan in
the same way; the one with graphmem first asks where the thing was. One thing in each house has been moved
meanwhile, so the memory is sometimes wrong, and then that agent has to search like the other.
"""

from collections import deque
from statistics import mean

from minigrid.core.actions import Actions
from minigrid.core.constants import DIR_TO_VEC, IDX_TO_COLOR, IDX_TO_OBJECT
from minigrid.core.world_object import Ball, Box, Key
from minigrid.envs import FourRoomsEnv

import graphmem

SEEDS = range(8)
THINGS = {"red ball": Ball, "yellow key": Key, "blue box": Box, "purple key": Key}
HEADINGS = [tuple(map(int, vector)) for vector in DIR_TO_VEC]


class Trip:
    """One outing. Its map of the cells seen so far ends with it."""

    def __init__(self, env, mem=None):
        self.env, self.mem, self.cells, self.steps = env, mem, {}, 0
        self.look(env.gen_obs())

    def look(self, observation):
        (x, y), (dx, dy) = map(int, self.env.agent_pos), HEADINGS[self.env.agent_dir]
        image, sightings = observation["image"], []
        for column, cells in enumerate(image.tolist()):
            for row, (kind, colour, _) in enumerate(cells):
                ahead, right = len(image) - 1 - row, column - len(image) // 2
                cell = (x + dx * ahead - dy * right, y + dy * ahead + dx * right)
                if IDX_TO_OBJECT[kind] != "unseen":
                    label = self.cells[cell] = f"{IDX_TO_COLOR[colour]} {IDX_TO_OBJECT[kind]}"
                    if label in THINGS:
                        sightings.append({"label": label, "position": cell, "location": self.room(cell)})
        if self.mem:
            self.mem.observe(time=self.steps, location=self.room((x, y)), entities=sightings)

    def room(self, cell):
        middle = self.env.width // 2
        return f"{'north' if cell[1] < middle else 'south'}-{'west' if cell[0] < middle else 'east'} room"

    def step_towards(self, wanted):
        """Takes one step on a shortest way to face a wanted cell, hoping that unseen cells are free."""
        start = (tuple(map(int, self.env.agent_pos)), self.env.agent_dir)
        first_actions, queue = {start: None}, deque([start])
        while queue:
            cell, heading = pose = queue.popleft()
            front = (cell[0] + HEADINGS[heading][0], cell[1] + HEADINGS[heading][1])
            inside = 0 < front[0] < self.env.width - 1 and 0 < front[1] < self.env.height - 1
            if inside and wanted(front):
                if pose != start:
                    self.steps += 1
                    self.look(self.env.step(first_actions[pose])[0])
                return pose != start
            moves = {Actions.left: (cell, (heading - 1) % 4), Actions.right: (cell, (heading + 1) % 4)}
            if inside and self.cells.get(front, "empty").endswith(("empty", "goal")):
                moves[Actions.forward] = (front, heading)
            for action, after in moves.items():
                if after not in first_actions:
                    first_actions[after] = action if pose == start else first_actions[pose]
                    queue.append(after)
        return False

    def explore(self):
        return self.step_towards(lambda cell: cell not in self.cells)

    def find(self, thing, hint=None):
        """The number of steps until it stands facing the thing."""
        while thing not in self.cells.values():
            follows_hint = hint and hint not in self.cells and self.step_towards(lambda cell: cell == hint)
            if not (follows_hint or self.explore()):
                raise RuntimeError(f"the {thing} is out of reach")
        while self.step_towards(lambda cell: self.cells.get(cell) == thing):
            pass
        return self.steps


def put_down(env, thing):
    """Away from the walls, so that it blocks no doorway."""
    return env.place_obj(
        thing, reject_fn=lambda env, cell: any(c % (env.width // 2) in (0, 1, 8) for c in cell)
    )


def run(seed, mem):
    """The steps that each errand took without graphmem, and with it."""
    env = FourRoomsEnv()
    env.reset(seed=seed)
    things = [kind(label.split()[0]) for label, kind in THINGS.items()]
    cells = [put_down(env, thing) for thing in things]
    tour = Trip(env, mem)
    while tour.explore():
        pass

    put_down(env, things[0])
    env.grid.set(*cells[0], None)

    without, with_memory = [], []
    for label in THINGS:
        env.place_agent()
        start = env.agent_pos, env.agent_dir
        without.append(Trip(env).find(label))
        env.agent_pos, env.agent_dir = start
        hint = tuple(map(int, mem.where(label).last.position))
        with_memory.append(Trip(env).find(label, hint))
    return without, with_memory


def main():
    print("seed  without  with graphmem  (mean steps an errand)")
    means = []
    with graphmem.open(":memory:") as mem:
        for seed in SEEDS:
            means.append([mean(steps) for steps in run(seed, mem.space(f"house-{seed}"))])
            print(f"{seed:4}  {means[-1][0]:7.1f}  {means[-1][1]:13.1f}")
    without, with_memory = map(mean, zip(*means, strict=True))
    print(f" all  {without:7.1f}  {with_memory:13.1f}")


if __name__ == "__main__":
    main()

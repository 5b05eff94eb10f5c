"""An agent in MiniGrid's four rooms finds things again with `mem.search`, beside two simpler agents.

    pip install minigrid && python examples/find_again.py

The agent knows its own pose and sees 7 x 7 cells ahead. Each thing has its place, and now and then is left
somewhere else for a day. The agent tours the rooms on several days, reporting what it sees. Then it is put
down somewhere, with no map, and sent for each thing in turn. All three agents plan in the same way.
One has no memory, one goes first to where a dictionary says that the thing was last seen, and one follows
graphmem's leads.
"""

import random
from collections import deque
from statistics import mean

from minigrid.core.actions import Actions
from minigrid.core.constants import DIR_TO_VEC, IDX_TO_COLOR, IDX_TO_OBJECT
from minigrid.core.world_object import Ball, Box, Key
from minigrid.envs import FourRoomsEnv

import graphmem

SEEDS = range(8)
DAY, TOURS, MISLAID = 86_400, 5, 0.3
THINGS = {"red ball": Ball, "yellow key": Key, "blue box": Box, "purple key": Key}
HEADINGS = [tuple(map(int, vector)) for vector in DIR_TO_VEC]


class Trip:
    """One outing. Its map of the cells seen so far ends with it."""

    def __init__(self, env, mem=None, day=0):
        self.env, self.mem, self.day, self.cells, self.steps = env, mem, day, {}, 0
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
            self.mem.observe(time=self.day * DAY + self.steps, location=self.room((x, y)), entities=sightings)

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

    def find(self, thing, hints=()):
        """The number of steps until it stands facing the thing. It tries the hinted cells in turn."""
        while thing not in self.cells.values():
            hint = next((cell for cell in hints if cell not in self.cells), None)
            follows_hint = hint and self.step_towards(lambda cell, hint=hint: cell == hint)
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


def new_day(env, things, homes, chance):
    for thing in things:
        env.grid.set(*thing.cur_pos, None)
    for thing, home in zip(things, homes, strict=True):
        env.put_obj(thing, *home)
    for thing, home in zip(things, homes, strict=True):
        if chance.random() < MISLAID:
            put_down(env, thing)
            env.grid.set(*home, None)
    env.place_agent()


def run(seed, mem):
    """The steps that each errand took without a memory, with a dictionary, and with graphmem."""
    env, chance, last_seen = FourRoomsEnv(), random.Random(seed), {}
    env.reset(seed=seed)
    things = [kind(label.split()[0]) for label, kind in THINGS.items()]
    homes = [put_down(env, thing) for thing in things]
    for day in range(TOURS):
        new_day(env, things, homes, chance)
        tour = Trip(env, mem, day)
        while tour.explore():
            pass
        last_seen |= {label: cell for cell, label in tour.cells.items() if label in THINGS}

    new_day(env, things, homes, chance)
    errands = []
    for label in THINGS:
        env.place_agent()
        start, steps = (env.agent_pos, env.agent_dir), []
        leads = mem.search(label, at=TOURS * DAY)
        cells = [tuple(map(int, lead.position)) for lead in leads if lead.position and lead.probability > 0.1]
        for hints in ([], [last_seen[label]], cells):
            env.agent_pos, env.agent_dir = start
            steps.append(Trip(env).find(label, hints))
        errands.append(steps)
    return errands


def main():
    print("seed  no memory  dictionary  graphmem  (mean steps an errand)")
    means = {}
    with graphmem.open(":memory:") as mem:
        for seed in SEEDS:
            means[seed] = list(map(mean, zip(*run(seed, mem.space(f"house-{seed}")), strict=True)))
    means["all"] = list(map(mean, zip(*means.values(), strict=True)))
    for seed, (without, dictionary, ours) in means.items():
        print(f"{seed:>4}  {without:9.1f}  {dictionary:10.1f}  {ours:8.1f}")


if __name__ == "__main__":
    main()

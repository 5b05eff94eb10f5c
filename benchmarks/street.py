"""A simulated street with cars, cyclists and pedestrians, seen ten times a second by a faulty detector.

python -m benchmarks.street

Detections have noise, things hide each other, misses come in runs, and some detections are false. Half of the
misses are detections with too little confidence. The score is taken twice a second, beside that of believing
the last frame.
"""

import math
import random
from dataclasses import dataclass
from statistics import fmean

import graphmem

START, RATE = 1_750_000_000, 10
VIEW = {"range": 40, "fov": 1.4}
SETTINGS = {"detection_error": 0.2, "range_error": 0.005}
# By category: its lanes, its usual speed, its width, and how many there are on 100 metres of street.
TRAFFIC = {
    "car": ((-2, 2), 9.0, 1.8, 4),
    "cyclist": ((-4.5, 4.5), 4.5, 0.6, 2),
    "pedestrian": ((-9, 9), 1.3, 0.5, 14),
}
NOISE, MISSED, MISSED_AGAIN, FALSE = 0.12, 0.05, 0.5, 0.3
SURE, DOUBTFUL = 0.9, 0.3
# A belief is right within this many metres.
NEAR = 1.0


@dataclass
class Thing:
    category: str
    x: float
    y: float
    heading: float
    cruise: float
    speed: float = 0.0
    waits: float = 0.0
    is_missed: bool = False

    def advance(self, chance):
        """It stops now and then, and a pedestrian wanders."""
        self.waits = chance.uniform(2, 10) if chance.random() < 0.002 else self.waits - 1 / RATE
        self.speed += max(min((0 if self.waits > 0 else self.cruise) - self.speed, 3 / RATE), -3 / RATE)
        self.heading += chance.gauss(0, 0.04) * (self.category == "pedestrian")
        self.x += self.speed * math.cos(self.heading) / RATE
        self.y += self.speed * math.sin(self.heading) / RATE


def populate(chance):
    things = [Thing("car", x, 6.5, 0, 0) for x in range(12, 200, 17)]
    for category, (lanes, speed, _, density) in TRAFFIC.items():
        reach = 60 + 30 * speed
        for _ in range(round(density * (2 * reach + 100) / 100)):
            lane, cruise = chance.choice(lanes), speed * chance.uniform(0.7, 1.3)
            is_back = chance.random() < 0.5 if category == "pedestrian" else lane > 0
            x, y = (
                chance.uniform(-reach, reach + 100),
                lane + chance.uniform(-1, 1) * (category == "pedestrian"),
            )
            things.append(Thing(category, x, y, math.pi * is_back, cruise, cruise))
    return things


def street(seed, speed, seconds=30):
    """Each frame as an observation, with the things that are in view and those that are parked out of it."""
    chance = random.Random(seed)
    things = populate(chance)
    for frame in range(seconds * RATE):
        here, seen = speed * frame / RATE, []
        for thing in things:
            thing.advance(chance)
        polar = (
            (math.hypot(t.x - here, t.y), math.atan2(t.y, t.x - here), at) for at, t in enumerate(things)
        )
        in_view = sorted(each for each in polar if each[0] < VIEW["range"] and abs(each[1]) < VIEW["fov"] / 2)
        for rank, (_, bearing, at) in enumerate(in_view):
            thing = things[at]
            is_hidden = any(
                abs(bearing - b) * way < TRAFFIC[things[o].category][2] / 4 for way, b, o in in_view[:rank]
            )
            thing.is_missed = is_hidden or chance.random() < (MISSED_AGAIN if thing.is_missed else MISSED)
            if not thing.is_missed or chance.random() < 0.5:
                confidence, noise = (DOUBTFUL, 2 * NOISE) if thing.is_missed else (SURE, NOISE)
                seen.append(
                    (thing.category, chance.gauss(thing.x, noise), chance.gauss(thing.y, noise), confidence)
                )
        for confidence in [SURE] * (chance.random() < FALSE) + [DOUBTFUL] * 2:
            way, bearing = chance.uniform(3, VIEW["range"]), chance.uniform(-0.5, 0.5) * VIEW["fov"]
            x, y = here + way * math.cos(bearing), way * math.sin(bearing)
            seen.append((chance.choice(list(TRAFFIC)), x, y, confidence))
        entities = [{"category": name, "position": [x, y], "confidence": sure} for name, x, y, sure in seen]
        shown = {at: things[at] for _, _, at in in_view}
        standing = [thing for at, thing in enumerate(things) if at not in shown and thing.speed == 0]
        yield (
            {"time": START + frame / RATE, "pose": [here, 0, 0], "view": VIEW, "entities": entities},
            shown,
            standing,
        )


class Score:
    def __init__(self):
        self.hits = self.ghosts = self.wanted = self.checks = 0
        self.labels, self.kept = {}, []

    def add(self, beliefs, shown, standing):
        """`beliefs` are (label, category, position). What stands out of view counts neither way."""
        ways = (
            (math.dist(position, (thing.x, thing.y)), at, label)
            for label, category, position in beliefs
            for at, thing in [*shown.items(), *enumerate(standing, 10**6)]
            if thing.category == category
        )
        pairs = {}
        for _, at, label in sorted(way for way in ways if way[0] <= NEAR):
            if at not in pairs and label not in pairs.values():
                pairs[at] = label
        now = {at: label for at, label in pairs.items() if at in shown}
        self.kept += [self.labels[at] == label for at, label in now.items() if at in self.labels]
        self.labels |= now
        self.hits, self.ghosts = self.hits + len(now), self.ghosts + len(beliefs) - len(pairs)
        self.wanted, self.checks = self.wanted + len(shown), self.checks + 1

    def figures(self):
        """F1, ghosts a check, and how often a thing has the label that it had before."""
        return (
            2 * self.hits / (self.hits + self.ghosts + self.wanted),
            self.ghosts / self.checks,
            fmean(self.kept),
        )


def run(mem, seed, speed, seconds=30):
    """The figures of graphmem, and of the last frame."""
    ours, last, due = Score(), Score(), []
    for observation, shown, standing in street(seed, speed, seconds):
        due.append(observation)
        if len(due) == RATE // 2:
            mem.observe_many(due)
            ours.add(
                [(each.label, each.category, each.position) for each in mem.instances()], shown, standing
            )
            sure = [each for each in observation["entities"] if each["confidence"] == SURE]
            last.add(
                [(n, each["category"], each["position"]) for n, each in enumerate(sure)], shown, standing
            )
            due = []
    return ours.figures(), last.figures()


def main(seeds=range(100, 105)):
    print("observer     F1  ghosts  same label   last frame: F1  ghosts")
    for name, speed in (("parked", 0), ("driving", 5)):
        rows = []
        for seed in seeds:
            with graphmem.open(":memory:", settings=SETTINGS) as mem:
                ours, last = run(mem, seed, speed)
            rows.append([*ours, *last[:2]])
        f1, ghosts, same, last_f1, last_ghosts = map(fmean, zip(*rows, strict=True))
        print(f"{name:8} {f1:6.3f} {ghosts:7.2f} {same:11.3f} {last_f1:16.3f} {last_ghosts:7.2f}")


if __name__ == "__main__":
    main()

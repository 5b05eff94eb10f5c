"""A simulated home in which people pass through doors in order, and graphmem beside simple rules there.

python -m benchmarks.doors [--seed 0] [--events 1500]
"""

import argparse
import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice, pairwise
from statistics import fmean
from typing import Any

import networkx as nx

import graphmem

PLAN = nx.Graph(
    pair.split("-")
    for pair in (
        *("street-porch", "porch-hall", "hall-lounge", "lounge-kitchen", "kitchen-garden", "hall-stairs"),
        *("stairs-landing", "landing-bedroom", "bedroom-bathroom", "landing-study"),
    )
)
GOALS = ["street", "lounge", "kitchen", "garden", "bedroom", "bathroom", "study"]


def walks(seed: int) -> Iterator[dict[str, Any]]:
    """Only doors have sensors, and they don't tell the direction. Neither clock nor pace tells the goal."""
    rng, here, time = random.Random(seed), "bedroom", datetime.fromisoformat("2025-03-03T07:00")
    while True:
        goal = rng.choice([room for room in GOALS if room != here])
        for rooms in pairwise(nx.shortest_path(PLAN, here, goal)):
            time += timedelta(seconds=rng.lognormvariate(4, 1.5))
            end = time + timedelta(seconds=rng.lognormvariate(1, 1))
            yield {"time": time, "end_time": end, "location": "House", "events": ["/".join(sorted(rooms))]}
            time = end
        here = goal


def witten_bell(events: list[str], order: int, first: int) -> float:
    """The share of right guesses, each made before its event is learned."""
    followers: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    hits = []
    for at, event in enumerate(events):
        contexts = [tuple(events[at - back : at]) for back in range(min(order, at) + 1)]
        chances: dict[str, float] = {}
        for counts in filter(None, (followers[context] for context in contexts)):
            kinds, total = len(counts), counts.total()
            chances = {e: (counts[e] + kinds * chances.get(e, 0)) / (total + kinds) for e in followers[()]}
        hits += [max(chances, key=chances.__getitem__) == event] if at > first else []
        for context in contexts:
            followers[context][event] += 1
    return fmean(hits)


def measure(seed: int, events: int, first: int = 0) -> dict[str, float]:
    """The events up to `first` are only learned."""
    rows, hits = list(islice(walks(seed), events)), []
    with graphmem.open(":memory:") as mem:
        mem.observe_many(rows[:first])
        for now, coming in pairwise(rows[first:]):
            mem.observe(**now)
            hits.append([item.label for item in mem.predict().events[:1]] == coming["events"])
    labels = [row["events"][0] for row in rows]
    return {"graphmem": fmean(hits)} | {f"order {n}": witten_bell(labels, n, first) for n in (1, 2, 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--events", type=int, default=1500)
    print(json.dumps({name: round(x, 3) for name, x in measure(**vars(parser.parse_args())).items()}))


if __name__ == "__main__":
    main()

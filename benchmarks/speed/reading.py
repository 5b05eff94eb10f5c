"""What reading a question costs, beside one `recall`, in a space of many episodes on SQLite."""

import argparse
import json
from collections import defaultdict
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import graphmem
from benchmarks.speed import workload

QUESTIONS = ("Where is the {}?", "When was the {} last seen?", "On how many days was the {} seen last month?")
CALLS = 200


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed.reading", description=__doc__)
    parser.add_argument("--episodes", type=int, default=100_000)
    size, coming, times = parser.parse_args().episodes, workload.observations(), defaultdict(list)
    with TemporaryDirectory() as folder, graphmem.open(Path(folder) / "reading.db") as mem:
        mem.observe_many(islice(coming, size + 1))
        for number, seen in enumerate(islice(coming, CALLS)):
            mem.observe(**seen)
            question, now = QUESTIONS[number % len(QUESTIONS)].format(workload.labels(seen)[0]), seen["time"]
            start = perf_counter()
            found = mem.recall(**workload.cue(seen))
            recalled = perf_counter()
            answer = mem.ask(question, now=now)
            asked = perf_counter()
            assert found.episodes and answer.understood and answer.query, answer.text
            mem.ask(answer.query, now=now)
            ran = perf_counter() - asked
            times["recall"].append(recalled - start)
            times["ask, in words"].append(asked - recalled)
            # The same query without words costs all but the reading.
            times["reading alone"].append(asked - recalled - ran)
    print(json.dumps({f"{name}, ms": round(1e3 * median(own), 2) for name, own in times.items()}, indent=1))


if __name__ == "__main__":
    main()

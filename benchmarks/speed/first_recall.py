"""The first text recall of a new process on SQLite, beside another checkout's."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path
from statistics import median

from benchmarks.speed import workload

REPEATS = 3
# Each runs in a process of its own, on either checkout, and prints its seconds.
_START = "import graphmem, json, sys, time; mem = graphmem.open('m.db'); given = json.load(sys.stdin)\n"
_TIMED = "start = time.perf_counter(); {}; print(time.perf_counter() - start)\n"
_LOAD = _TIMED.format("mem.remember_many(given)")
_ASK = _TIMED.format("mem.notes.get('n0')") + _TIMED.format("assert mem.recall(given).notes")


def measure(checkout: Path, size: int) -> dict[str, float]:
    notes = list(islice(workload.notes(), size))
    (question,) = workload.questions([note["text"] for note in notes], 1)
    with tempfile.TemporaryDirectory() as folder:
        (load,) = _run(checkout, folder, _LOAD, notes)
        opening, recall = zip(*(_run(checkout, folder, _ASK, question) for _ in range(REPEATS)), strict=True)
        megabytes = sum(file.stat().st_size for file in Path(folder).iterdir()) / 1e6
    return {
        "remember_many, s": load,
        "file, MB": megabytes,
        "loading the graph, s": median(opening),
        "then the first recall, s": median(recall),
    }


def _run(checkout: Path, folder: str, code: str, given: object) -> list[float]:
    printed = subprocess.check_output(
        [sys.executable, "-c", _START + code],
        input=json.dumps(given),
        env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
        cwd=folder,
        text=True,
    )
    return [float(line) for line in printed.split()]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed.first_recall", description=__doc__)
    parser.add_argument("--notes", type=int, default=100_000)
    parser.add_argument("--beside", type=Path, help="another checkout of graphmem")
    args = parser.parse_args()
    for checkout in filter(None, [Path(__file__).parents[2], args.beside]):
        figures = measure(checkout, args.notes)
        print(checkout, *(f"{name}: {value:.2f}" for name, value in figures.items()), sep="\n    ")


if __name__ == "__main__":
    main()

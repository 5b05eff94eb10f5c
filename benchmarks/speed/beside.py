"""Time this checkout beside another, in turns and in new processes, and print the medians and ratios."""

import argparse
import json
import os
import resource
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks.history import home

TODAY = Path(__file__).parents[2]
PROBES = Path(__file__).with_name("beside_probes.py")
PARTS = ("observe", "episodes", "whole", "notes", "ingest", "commands")
QUESTION = "Where is the mug?"
Found = dict[str, float]


class Checkout:
    """Each part is a method that gives milliseconds by name. Stores are kept in the folder between runs."""

    def __init__(self, path: Path, folder: Path, sizes: argparse.Namespace) -> None:
        self._path, self._folder, self._sizes = path.resolve(), folder.resolve(), sizes
        self._folder.mkdir(parents=True, exist_ok=True)

    def observe(self) -> Found:
        return self._probe("at_30_hz", self._fresh("observe"))

    def episodes(self) -> Found:
        return self._probe("recall", self._loaded("episodes", self._sizes.episodes))

    def whole(self) -> Found:
        return self._probe("whole_history", self._loaded("episodes", self._sizes.episodes))

    def notes(self) -> Found:
        return self._probe("text_recall", self._loaded("notes", self._sizes.notes), self._sizes.notes)

    def ingest(self) -> Found:
        count = self._sizes.readings
        if not (log := self._folder / f"{count}.csv").exists():
            home.write_log(log, count)
        return {"ingest": self._command("ingest", log, "--store", self._fresh("ingest"))}

    def commands(self) -> Found:
        if not (store := self._folder / "demo.db").exists():
            self._command("demo", "--store", store)
        asking = "ask", QUESTION, "--store", store, "--space", "demo"
        return {"--help": self._command("--help"), "ask": self._command(*asking)}

    def _fresh(self, name: str) -> Path:
        for file in self._folder.glob(f"{name}.db*"):
            file.unlink()
        return self._folder / f"{name}.db"

    def _loaded(self, kind: str, size: int) -> Path:
        if not (store := self._folder / f"{kind}-{size}.db").exists():
            self._probe(f"load_{kind}", store, size)
        return store

    def _probe(self, *arguments: object) -> Found:
        return json.loads(self._python(PROBES, *arguments))

    def _command(self, *arguments: object) -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        self._python("-m", "graphmem", *arguments)
        return (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) * 1000

    def _python(self, *arguments: object) -> str:
        path = {"PYTHONPATH": os.pathsep.join(map(str, [self._path, self._path / "api"]))}
        # An installed package has its bytecode.
        path |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(self._folder / "bytecode")}
        command = [sys.executable, "-P", *map(str, arguments)]
        return subprocess.check_output(command, cwd=self._folder, env=os.environ | path, text=True)


def compare(theirs: Callable[[], Found], ours: Callable[[], Found], rounds: int) -> None:
    turns = [(theirs(), ours()) for _ in range(rounds)]
    for name in turns[0][0]:
        other, own = (median(turn[side][name] for turn in turns) for side in (0, 1))
        print(f"{name}: {own:.4g} ms, beside {other:.4g}: {other / own:.2f}×", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed.beside", description=__doc__)
    parser.add_argument("folder", type=Path, help="for the stores")
    parser.add_argument("other", type=Path, help="the checkout to compare with")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--episodes", type=int, default=100_000)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--readings", type=int, default=200_000)
    args = parser.parse_args()
    other, own = Checkout(args.other, args.folder / "other", args), Checkout(TODAY, args.folder / "own", args)
    for part in args.only:
        compare(getattr(other, part), getattr(own, part), args.rounds)


if __name__ == "__main__":
    main()

"""Time this checkout beside another, in turns and in new processes, and print the medians and ratios."""

import argparse
import json
import os
import resource
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks.history import home
from benchmarks.speed.sites import Site, neo4j_server

TODAY = Path(__file__).parents[2]
PROBES = Path(__file__).with_name("beside_probes.py")
PARTS = ("observe", "episodes", "whole", "notes", "ingest", "commands")
QUESTION = "Where is the mug?"
Found = dict[str, float]


class Checkout:
    """Each part is a method that gives milliseconds by name. Stores are kept in the folder between runs."""

    def __init__(self, path: Path, folder: Path, options: argparse.Namespace, servers: ExitStack) -> None:
        self._path, self._folder, self._options = path.resolve(), folder.resolve(), options
        self._folder.mkdir(parents=True, exist_ok=True)
        # Formats may differ, so each checkout has a Neo4j that only it writes to. Its first round warms it.
        server = neo4j_server(self._folder / "neo4j", warm=False)
        self._neo4j = servers.enter_context(server) if options.neo4j else None

    def observe(self) -> Found:
        return self._probe("at_30_hz", "observe")

    def episodes(self) -> Found:
        self._probe("load_episodes", size := self._options.episodes, size)
        return self._probe("recall", size)

    def whole(self) -> Found:
        self._probe("load_episodes", size := self._options.episodes, size)
        return self._probe("whole_history", size)

    def notes(self) -> Found:
        self._probe("load_notes", name := f"notes-{self._options.notes}", self._options.notes)
        return self._probe("text_recall", name, self._options.notes)

    def ingest(self) -> Found:
        count = self._options.readings
        if not (log := self._folder / f"{count}.csv").exists():
            home.write_log(log, count)
        (site := Site(str(self._folder / "ingest.db"), "default")).empty()
        return {"ingest": self._command("ingest", log, "--store", site.store)}

    def commands(self) -> Found:
        if not (store := self._folder / "demo.db").exists():
            self._command("demo", "--store", store)
        asking = "ask", QUESTION, "--store", store, "--space", "demo"
        return {"--help": self._command("--help"), "ask": self._command(*asking)}

    def _probe(self, probe: str, name: str | int, *numbers: int) -> Found:
        """Stores and spaces are named as in the full benchmark, so one folder serves both."""
        store = self._neo4j[0] if self._neo4j else self._folder / f"{name}.db"
        return json.loads(self._python(PROBES, probe, store, f"bench-{name}", *numbers))

    def _command(self, *arguments: object) -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        self._python("-m", "graphmem", *arguments)
        return (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) * 1000

    def _python(self, *arguments: object) -> str:
        variables = {"PYTHONPATH": os.pathsep.join(map(str, [self._path, self._path / "api"]))}
        # An installed package has its bytecode.
        variables |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(self._folder / "bytecode")}
        if self._neo4j:
            variables |= dict(zip(("NEO4J_USERNAME", "NEO4J_PASSWORD"), self._neo4j[1], strict=True))
        command = [sys.executable, "-P", *map(str, arguments)]
        return subprocess.check_output(command, cwd=self._folder, env=os.environ | variables, text=True)


def compare(theirs: Callable[[], Found], ours: Callable[[], Found], rounds: int) -> None:
    """The ratio is the median of the rounds' own, since the machine's speed drifts between rounds."""
    turns = [(theirs(), ours()) for _ in range(rounds)]
    for name in turns[0][0]:
        other, own = (median(turn[side][name] for turn in turns) for side in (0, 1))
        ratio = median(their_turn[name] / our_turn[name] for their_turn, our_turn in turns)
        print(f"{name}: {own:.4g} ms, beside {other:.4g}: {ratio:.2f}×", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed.beside", description=__doc__)
    parser.add_argument("folder", type=Path, help="for the stores")
    parser.add_argument("other", type=Path, help="the checkout to compare with")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--neo4j", action="store_true", help="for all but ingest and the commands")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--episodes", type=int, default=100_000)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--readings", type=int, default=200_000)
    args = parser.parse_args()
    with ExitStack() as servers:
        other = Checkout(args.other, args.folder / "other", args, servers)
        own = Checkout(TODAY, args.folder, args, servers)
        for part in args.only:
            compare(getattr(other, part), getattr(own, part), args.rounds)


if __name__ == "__main__":
    main()

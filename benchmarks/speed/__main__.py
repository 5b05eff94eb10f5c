"""Measure graphmem beside its baselines and peers, and print the tables of docs/benchmarks.md."""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.speed import crowding, episodes, notes, rivals, serving, writes
from benchmarks.speed.measuring import Figures, alone, side_by_side, under
from benchmarks.speed.report import report
from benchmarks.speed.sites import Site, neo4j_server
from benchmarks.speed.targets import HUGE, LARGE, MEDIUM, SMALL

FORMAT = 1
PARTS = (
    "load",
    "writes",
    "agreement",
    "opening",
    "episodes",
    "serving",
    "budget",
    "crowding",
    "notes",
    "peers",
    "erase",
)
# The prefix of its figures' names, the function, and its arguments. One without a prefix runs others.
Job = tuple[str, Callable[..., Figures], *tuple[Any, ...]]


class Plan:
    """Each part is a method that yields its jobs."""

    def __init__(self, folder: Path, engines: list[str], sizes: list[int], servers: ExitStack) -> None:
        self.folder, self.engines, self.sizes, self._servers = folder, engines, sizes, servers

    @cached_property
    def _neo4j(self) -> tuple[str, tuple[str, str]]:
        return self._servers.enter_context(neo4j_server(self.folder / "neo4j"))

    def site(self, engine: str, name: str | int) -> Site:
        if engine == "sqlite":
            return Site(str(self.folder / f"{name}.db"), f"bench-{name}")
        return Site(self._neo4j[0], f"bench-{name}", self._neo4j[1])

    def spaces(self, *sizes: int) -> Iterator[tuple[str, Site, int]]:
        """The largest first, so that a server's warming up never flatters it."""
        for engine in self.engines:
            for size in sorted(set(sizes or self.sizes) & set(self.sizes), reverse=True):
                if size < HUGE or engine == "sqlite":
                    yield f"{engine}/{size}", self.site(engine, size), size

    def load(self) -> Iterator[Job]:
        for name, site, size in self.spaces():
            yield name, episodes.load, site, size

    def episodes(self) -> Iterator[Job]:
        measures = {}
        for name, site, size in self.spaces():
            measures[name] = episodes.calls, site
            if size <= LARGE:
                measures[f"{name}:rival"] = rivals.cypher_hops if site.auth else rivals.pagerank, site
        yield "", side_by_side, measures
        for name, site, _ in self.spaces(LARGE):
            yield name, episodes.whole_history, site

    def opening(self) -> Iterator[Job]:
        for name, site, _ in self.spaces(LARGE):
            yield name, rivals.opening, site

    def agreement(self) -> Iterator[Job]:
        for name, site, _ in self.spaces(LARGE, HUGE):
            if not site.auth:
                yield name, rivals.agreement, site

    def writes(self) -> Iterator[Job]:
        for engine in self.engines:
            yield f"{engine}/writes", writes.writes, self.site(engine, "writes")

    def serving(self) -> Iterator[Job]:
        for name, site, _ in self.spaces(LARGE):
            if not site.auth:
                yield name, serving.over_http, site

    def budget(self) -> Iterator[Job]:
        yield "server", serving.many_spaces, self.site("sqlite", "many")

    def crowding(self) -> Iterator[Job]:
        for name, site, _ in self.spaces(LARGE):
            yield name, crowding.rare_cue, site
            yield name, crowding.identical_frames, self.site(site.engine, "frames")
            with ExitStack() as servers:
                yield name, crowding.tiny_space, site, self._empty(site.engine, servers)

    def notes(self) -> Iterator[Job]:
        yield "notes", notes.write_corpus, self.folder, MEDIUM
        site = self.site("sqlite", "notes")
        yield f"notes/words/{LARGE}", notes.text_recall, site, self.folder, LARGE, False
        yield f"notes/sqlite/{LARGE}", notes.text_recall, site, self.folder, LARGE, True

    def peers(self) -> Iterator[Job]:
        yield "notes", notes.write_corpus, self.folder, MEDIUM
        for engine in self.engines:
            with ExitStack() as servers:
                site = self._empty(engine, servers)
                yield f"notes/{engine}/{MEDIUM}", notes.text_recall, site, self.folder, MEDIUM, True
                for peer in ("neo4j-agent-memory", "Graphiti") if site.auth else ("mem0",):
                    yield f"notes/{engine}/{MEDIUM}", notes.peer, peer, self.folder, site

    def erase(self) -> Iterator[Job]:
        for name, site, _ in self.spaces(LARGE):
            yield name, episodes.erase, site

    def _empty(self, engine: str, servers: ExitStack) -> Site:
        """A space in a store that holds nothing else."""
        home = Path(servers.enter_context(tempfile.TemporaryDirectory(dir=self.folder)))
        if engine == "sqlite":
            return Site(str(home / "empty.db"), "bench")
        uri, auth = servers.enter_context(neo4j_server(home))
        return Site(uri, "bench", auth)


def _read(file: Path) -> Figures:
    return json.loads(file.read_text())["figures"] if file.exists() else {}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("folder", type=Path, help="for stores, the peers' environments and figures.json")
    parser.add_argument(
        "--only", nargs="*", choices=PARTS, default=PARTS, help="earlier runs' stores and figures are kept"
    )
    parser.add_argument("--stores", nargs="+", choices=["sqlite", "neo4j"], default=["sqlite", "neo4j"])
    parser.add_argument("--sizes", nargs="+", type=int, default=[SMALL, MEDIUM, LARGE, HUGE])
    parser.add_argument("--plot", type=Path, help="draw latency against size in this PNG file")
    args = parser.parse_args()
    folder = args.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    saved = folder / "figures.json"
    with ExitStack() as servers:
        plan = Plan(folder, args.stores, args.sizes, servers)
        for part in filter(args.only.__contains__, PARTS):
            for name, measure, *arguments in getattr(plan, part)():
                print(time.strftime("%X"), name, measure.__name__, file=sys.stderr)
                measured = under(name, alone(measure, *arguments)) if name else measure(*arguments)
                saved.write_text(json.dumps({"format": FORMAT, "figures": _read(saved) | measured}, indent=1))
    figures = _read(saved)
    print(report(figures))
    if args.plot:
        from benchmarks.speed.plot import plot

        plot(figures, args.plot)


if __name__ == "__main__":
    main()

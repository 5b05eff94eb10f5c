"""Measure long histories, beside an earlier release in the same run. docs/benchmarks.md has the figures."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.history import home, probes, tables
from benchmarks.history.probes import Found
from benchmarks.speed.sites import Site, neo4j_server

TODAY = Path(__file__).parents[2]
PARTS = ("ingest", "readings", "answers", "neo4j", "episodes", "warm", "namesakes")
SMALL, COMPARED, WARM_EPISODES = 50_000, 200_000, 10_000
ROUNDS = 5
Lines = Iterator[tuple[str, Found]]


class Run:
    """Each part is a method that yields its figures."""

    def __init__(self, folder: Path, earlier: Path, readings: list[int], episodes: int) -> None:
        self._folder, self._readings, self._episodes = folder, readings, episodes
        self._releases = {"earlier": earlier, "today": TODAY}

    def ingest(self) -> Lines:
        for release in self._releases:
            yield f"{release}, {COMPARED:,}", self._ingest(release, self._site(release, COMPARED), COMPARED)

    def readings(self) -> Lines:
        for size in self._readings:
            yield f"{size:,}", self._ingest("today", self._site("today", size), size)

    def answers(self) -> Lines:
        """Of the stores that `ingest` and `readings` have left."""
        sites = {f"{size:,}": ("today", self._site("today", size)) for size in self._readings}
        sites |= {f"{name}, {COMPARED:,}": (name, self._site(name, COMPARED)) for name in self._releases}
        yield from self._in_turns("first_answers", sites)
        yield f"tables of {self._readings[-1]:,}", tables.by_day(self._log(self._readings[-1]))

    def neo4j(self) -> Lines:
        """The earlier release goes first, since it can't open a database that today's has written."""
        with neo4j_server(self._folder / f"neo4j-{time.time_ns()}", warm=False) as (uri, auth):
            yield f"earlier, {SMALL:,}", self._ingest("earlier", Site(uri, "earlier", auth), SMALL)
            sites = {size: Site(uri, f"today-{size}", auth) for size in self._readings[:2]}
            for size, site in sites.items():
                yield f"today, {size:,}", self._ingest("today", site, size)
            yield from self._in_turns(
                "first_answers", {f"{size:,}": ("today", sites[size]) for size in sites}
            )

    def episodes(self) -> Lines:
        """The earlier release writes the store, and today's upgrades it."""
        site = self._emptied("both", "episodes")
        yield "load", self._probe("earlier", "load_episodes", site, self._episodes)
        yield "earlier", self._probe("earlier", "first_where", site)
        yield "upgrading", self._probe("today", "first_where", site)
        yield from self._in_turns("first_where", {"today": ("today", site)})

    def warm(self) -> Lines:
        sites = {release: (release, self._emptied(release, "warm")) for release in self._releases}
        for release, site in sites.values():
            yield f"{release}, load", self._probe(release, "load_episodes", site, WARM_EPISODES)
        yield from self._in_turns("warm_calls", sites)

    def namesakes(self) -> Lines:
        for release in self._releases:
            for guids in (200, 2_000):
                site = self._emptied(release, "namesakes")
                yield f"{release}, {guids:,}", self._probe(release, "load_namesakes", site, guids)

    def _in_turns(self, probe: str, sites: dict[str, tuple[str, Site]]) -> Lines:
        """Medians of several rounds, so that a slow minute falls on all."""
        rounds = [
            {name: self._probe(release, probe, site) for name, (release, site) in sites.items()}
            for _ in range(ROUNDS)
        ]
        for name, found in rounds[0].items():
            yield name, {key: median(each[name][key] for each in rounds) for key in found}

    def _site(self, release: str, name: str | int) -> Site:
        return Site(str(self._folder / f"{release}-{name}.db"), "bench")

    def _emptied(self, release: str, name: str) -> Site:
        (site := self._site(release, name)).empty()
        return site

    def _log(self, size: int) -> Path:
        if not (log := self._folder / f"{size}.csv").exists():
            home.write_log(log.with_suffix(".part"), size)
            log.with_suffix(".part").rename(log)
        return log

    def _ingest(self, release: str, site: Site, size: int) -> Found:
        """The whole command, its start included."""
        if not site.auth:
            site.empty()
        command = ["-m", "graphmem", "ingest", self._log(size), "--store", site.store, "--space", site.space]
        start, busy = time.perf_counter(), os.times().children_user + os.times().children_system
        self._python(release, site, *command)
        found = {
            "readings a second": size / (time.perf_counter() - start),
            "readings a CPU second": size / (os.times().children_user + os.times().children_system - busy),
        }
        return found if site.auth else found | {"bytes a reading": Path(site.store).stat().st_size / size}

    def _probe(self, release: str, name: str, site: Site, *numbers: int) -> Found:
        return json.loads(
            self._python(release, site, probes.__file__, name, site.store, site.space, *numbers)
        )

    def _python(self, release: str, site: Site, *arguments: object) -> str:
        checkout = self._releases[release]
        variables = {"PYTHONPATH": os.pathsep.join(map(str, [checkout, checkout / "api"]))}
        variables |= dict(zip(("NEO4J_USERNAME", "NEO4J_PASSWORD"), site.auth or (), strict=False))
        command = [sys.executable, *map(str, arguments)]
        return subprocess.check_output(command, cwd=checkout, env=os.environ | variables, text=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.history", description=__doc__)
    parser.add_argument("folder", type=Path, help="for logs and stores, which take 3 GB")
    parser.add_argument("earlier", type=Path, help="a checkout of the release to compare with")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--readings", nargs="+", type=int, default=[SMALL, 1_000_000, 10_000_000])
    parser.add_argument("--episodes", type=int, default=1_000_000)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    run = Run(args.folder.resolve(), args.earlier.resolve(), args.readings, args.episodes)
    for part in args.only:
        for name, found in getattr(run, part)():
            figures = ", ".join(f"{key} {float(f'{value:.4g}'):,g}" for key, value in found.items())
            print(f"{part}: {name}: {figures}", flush=True)


if __name__ == "__main__":
    main()

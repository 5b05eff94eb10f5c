"""Plants oddities in real homes, one at a time, and sees how `unusual` ranks them on their day.

    python -m benchmarks.oddities DATA [--seed 0] [--count 30]

DATA/homes/*/observations.jsonl are the homes; docs/quality.md says where to get them. Each oddity
falls on one of a home's last seven whole days.
"""

import argparse
import json
import random
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import cycle, islice, product
from pathlib import Path
from statistics import median
from typing import Any
from unittest import mock

import graphmem
from benchmarks.quality.data import read
from graphmem.episodic.prediction.anomaly_score import LEAST_DAYS
from graphmem.episodic.watching.schema import ALERT_THRESHOLD

TOP = 3
TOO_LONG = 10
# A daily routine is an event that happens on this share of the earlier days.
DAILY = 0.8
ATTEMPTS = 1000


@dataclass(frozen=True, eq=False)
class Use:
    """One firing of a sensor."""

    event: str
    start: datetime
    length: timedelta
    row: dict[str, Any]

    def observation(self) -> dict[str, Any]:
        return self.row | {"time": self.start, "end_time": self.start + self.length}


# Given a home and one of its uses, the home with an oddity in that event on that day, if it can have one.
Planter = Callable[[list[Use], Use, random.Random], list[Use] | None]


def odd_hour(home: list[Use], use: Use, rng: random.Random) -> list[Use] | None:
    """One more use, of the usual length, in an hour of the clock in which the event never begins."""
    free = sorted(set(range(24)) - {other.start.hour for other in home if other.event == use.event})
    if not free:
        return None
    start = datetime.combine(use.start.date(), time(rng.choice(free), rng.randrange(60)))
    return sorted([*home, Use(use.event, start, usual_length(home, use), use.row)], key=lambda u: u.start)


def long_stay(home: list[Use], use: Use, rng: random.Random) -> list[Use] | None:
    """The use lasts ten times as long as it did, or as is usual if that is more."""
    longer = Use(use.event, use.start, TOO_LONG * max(use.length, usual_length(home, use)), use.row)
    return [longer if other is use else other for other in home]


def missed_routine(home: list[Use], use: Use, rng: random.Random) -> list[Use] | None:
    """The day has no use of a daily event."""
    day = use.start.date()
    earlier = [other for other in home if other.start.date() < day]
    kept = {other.start.date() for other in earlier if other.event == use.event}
    if len(kept) < DAILY * len({other.start.date() for other in earlier}):
        return None
    return [other for other in home if (other.event, other.start.date()) != (use.event, day)]


PLANTERS: dict[str, Planter] = {"time": odd_hour, "duration": long_stay, "missed": missed_routine}


def usual_length(home: list[Use], use: Use) -> timedelta:
    return timedelta(seconds=median(u.length.total_seconds() for u in home if u.event == use.event))


def load(path: Path) -> list[Use]:
    timed = [
        (r, datetime.fromisoformat(r["time"]), datetime.fromisoformat(r["end_time"])) for r in read(path)
    ]
    return [Use(row["events"][0], start, end - start, row) for row, start, end in timed]


def last_week(home: list[Use]) -> list[date]:
    return [home[-1].start.date() - timedelta(days=back) for back in range(7, 0, -1)]


def oddities(home: list[Use], days: list[date]) -> list[Any]:
    with graphmem.open(":memory:") as mem:
        mem.observe_many(use.observation() for use in home)
        since, until = (datetime.combine(day, time()) for day in (days[0], days[-1] + timedelta(days=1)))
        return mem.unusual(since=since, until=until)


def plant(home: list[Use], kind: str, rng: random.Random) -> tuple[bool, bool, float]:
    """Plants one oddity in a random event of a random day.

    Returns whether it is in the top three, whether their reasons at least name its event, and its score.
    """
    for _ in range(ATTEMPTS):
        day = rng.choice(last_week(home))
        uses = [use for use in home if use.start.date() == day]
        if not uses:
            continue
        event = rng.choice(sorted({use.event for use in uses}))
        planted = PLANTERS[kind](home, rng.choice([use for use in uses if use.event == event]), rng)
        if planted is not None:
            items = oddities(planted, [day])
            scores = [item.score * ((item.label, item.kind) == (event, kind)) for item in items]
            is_named = any(event in item.reason for item in items[:TOP])
            return any(scores[:TOP]), is_named, max(scores, default=0)
    raise SystemExit(f"a home's last week has no room for an oddity of kind {kind!r}")


def alerts_per_day(home: list[Use]) -> float:
    """What a watcher is told as the home's days are lived, a few hours at a time, over the judged days."""
    first, step, waiting, alerts = home[0].start, timedelta(hours=3), deque(home), 0
    with graphmem.open(":memory:") as mem, mock.patch("graphmem.core.times.now") as now:
        clock = first
        now.side_effect = lambda: round(clock.replace(tzinfo=UTC).timestamp() * 1e6)
        watcher = mem.watch("unusual", timeout=0)
        while waiting:
            clock += step
            while waiting and waiting[0].start < clock:
                mem.observe(**waiting.popleft().observation())
            alerts += len(list(watcher))
    return alerts / ((clock - first) / timedelta(days=1) - LEAST_DAYS)


def measure(data: Path, seed: int = 0, count: int = 30) -> dict[str, Any]:
    homes = {path.parent.name: load(path) for path in sorted(data.glob("homes/*/observations.jsonl"))}
    if not homes:
        raise SystemExit(f"{data} holds no homes/*/observations.jsonl")
    rng = random.Random(seed)
    trials = list(islice(cycle(product(homes, PLANTERS)), count))
    outcomes = [plant(homes[name], kind, rng) for name, kind in trials]
    found = Counter(trial for trial, (is_top, _, _) in zip(trials, outcomes, strict=True) if is_top)
    return {
        "planted": count,
        "in_top_three": found.total(),
        "named_in_top_three": sum(is_named for _, is_named, _ in outcomes),
        "alerted": sum(score >= ALERT_THRESHOLD for _, _, score in outcomes),
        "by_kind": {"/".join(trial): f"{found[trial]} of {n}" for trial, n in Counter(trials).items()},
        "untouched_per_day": {
            name: round(len(oddities(home, last_week(home))) / 7, 1) for name, home in homes.items()
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=30)
    args = parser.parse_args()
    figures = measure(args.data, args.seed, args.count)
    homes = sorted(args.data.glob("homes/*/observations.jsonl"))
    figures["untouched_alerts_per_day"] = {p.parent.name: round(alerts_per_day(load(p)), 2) for p in homes}
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()

"""The measures on homes, each for graphmem and for the simple rule that it has to beat."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

import graphmem
from benchmarks.quality.data import Row, moment, read

TOLERANCE = timedelta(seconds=60)
WARM_UP_EPISODES, SIMILAR_K = 20, 5
TESTED_DAYS = timedelta(days=10)

Pair = tuple[float, float]  # the simple rule's score, and graphmem's


class Markov:
    """Guesses what has most often followed a state."""

    def __init__(self) -> None:
        self._followers: defaultdict[Hashable, Counter[str]] = defaultdict(Counter)

    def guess_then_learn(self, state: Hashable, outcome: str) -> bool:
        likeliest = self._followers[state].most_common(1)
        self._followers[state][outcome] += 1
        return bool(likeliest) and likeliest[0][0] == outcome


def _leads(ranked: list[Any], label: str) -> bool:
    return [item.label for item in ranked[:1]] == [label]


def boundaries(folder: Path, mem: graphmem.Memory) -> Pair:
    seen, activities = read(folder / "observations.jsonl"), read(folder / "activities.jsonl")
    truth = sorted({moment(b["start"]) for a, b in pairwise(activities) if a["label"] != b["label"]})
    mem.observe_many(seen)
    mem.freeze()
    moves = [moment(b["time"]) for a, b in pairwise(seen) if a["location"] != b["location"]]
    starts = sorted(episode.start_time for episode in mem.episodes.list_all())
    return _f1(moves, truth), _f1(starts[1:], truth)


def _f1(cuts: list[datetime], truth: list[datetime]) -> float:
    unmatched, matched = truth[::-1], 0
    for cut in cuts:
        while unmatched and unmatched[-1] < cut - TOLERANCE:
            unmatched.pop()
        if unmatched and unmatched[-1] <= cut + TOLERANCE:
            unmatched.pop()
            matched += 1
    return 2 * matched / (len(cuts) + len(truth))


def next_event(folder: Path, mem: graphmem.Memory) -> Pair:
    markov, rule, ours = Markov(), [], []
    for now, coming in pairwise(read(folder / "observations.jsonl")):
        mem.observe(**now)
        rule.append(markov.guess_then_learn(now["events"][0], coming["events"][0]))
        ours.append(_leads(mem.predict().events, coming["events"][0]))
    return fmean(rule), fmean(ours)


def similar(folder: Path, mem: graphmem.Memory) -> Pair:
    labels: dict[str, str] = {}
    bags: dict[str, Counter[str]] = {}
    rule, ours = [], []
    for label, steps in _activities(folder):
        mem.observe_many(steps, auto_freeze=False)
        bag = Counter(event for step in steps for event in step["events"])
        if len(labels) >= WARM_UP_EPISODES:
            found = mem.recall(mem.frame(), k=SIMILAR_K).episodes
            ours.append(sum(labels[episode.id] == label for episode in found) / SIMILAR_K)
            rule.append(sum(labels[past] == label for past in _nearest(bag, bags)) / SIMILAR_K)
        episode = mem.freeze()
        labels[episode.id], bags[episode.id] = label, bag
    return fmean(rule), fmean(ours)


def _activities(folder: Path) -> Iterator[tuple[str, list[Row]]]:
    """The observations of each labelled activity that doesn't overlap the one before."""
    seen, reached = read(folder / "observations.jsonl"), ""
    for activity in read(folder / "activities.jsonl"):
        steps = [step for step in seen if activity["start"] <= step["time"] <= activity["end"]]
        if steps and steps[0]["time"] > reached:
            reached = steps[-1]["time"]
            yield activity["label"], steps


def _nearest(bag: Counter[str], past: dict[str, Counter[str]]) -> list[str]:
    """By the cosine of TF-IDF vectors over events. Of equals, the newest first."""
    holders = Counter(event for other in past.values() for event in other)

    def unit(counts: Counter[str]) -> dict[str, float]:
        raw = {
            event: n * (1 + math.log((1 + len(past)) / (1 + holders[event]))) for event, n in counts.items()
        }
        return {event: value / math.hypot(*raw.values()) for event, value in raw.items()}

    cue = unit(bag)
    cosine = {id_: sum(cue.get(e, 0) * v for e, v in unit(other).items()) for id_, other in past.items()}
    return sorted(cosine, key=lambda id_: round(cosine[id_], 9))[: -SIMILAR_K - 1 : -1]


def next_place(folder: Path, mem: graphmem.Memory) -> Pair:
    seen = read(folder / "observations.jsonl")
    tested_from = moment(seen[-1]["time"]) - TESTED_DAYS
    mem.observe_many(step for step in seen if moment(step["time"]) < tested_from)
    markov, places, rule, ours = Markov(), {}, [], []
    for step in seen:
        thing, place = step["entities"][0]["guid"], step["location"]
        is_tested = moment(step["time"]) >= tested_from
        if places.get(thing, place) != place:
            guessed = markov.guess_then_learn((thing, places[thing]), place)
            if is_tested:
                rule.append(guessed)
                ours.append(_leads(mem.where(thing).next, place))
        places[thing] = place
        if is_tested:
            mem.observe(**step)
    return fmean(rule), fmean(ours)


MEASURES: dict[str, tuple[Callable[[Path, graphmem.Memory], Pair], list[str]]] = {
    "boundaries": (boundaries, ["homes"]),
    "next_event": (next_event, ["homes", "scenes"]),
    "similar": (similar, ["homes", "scenes"]),
    "next_place": (next_place, ["objects"]),
}

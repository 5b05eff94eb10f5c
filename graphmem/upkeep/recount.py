"""Recount: the graph's counts, made from scratch from steps.

Observing adds to the counts one step at a time. This is the independent way to the same numbers:
`check` compares the two, and forgetting applies the difference between two recounts.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from graphmem.core.edge_keys import edge_key
from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, Step
from graphmem.episodic.episodes.graph_updates import involved


class Recount:
    def __init__(self, steps: Iterable[Step], max_gap: int) -> None:
        """`steps` are in order of arrival."""
        # Visits of locations and patterns of events, by seq; weights and time spent, by edge key.
        self.counts: Counter[int] = Counter()
        self.weights: Counter[int] = Counter()
        self.micros: Counter[int] = Counter()
        # By (stream, number): each visit's place, and each link's events.
        self.visits: dict[tuple[int, int], int] = {}
        self.chains: dict[tuple[int, int], list[int]] = {}
        # By entity: the (stream, visit, place) of every visit in which it was seen.
        self.sighted: dict[int, set[tuple[int, int, int]]] = {}
        self._staying: dict[int, tuple[int, int]] = {}
        self._max_gap = max_gap
        for step in steps:
            if not step.stated:
                self._add(step)
        self._join()

    def _add(self, step: Step) -> None:
        if step.place != NOWHERE:
            self.visits[step.stream, step.visit] = step.place
        if step.chain:
            self.chains[step.stream, step.link] = step.chain
            self.counts.update(step.events + step.noticed)
        for event in step.events:
            self.weights.update(edge_key(event, EdgeType.INVOLVES, entity) for entity in involved(step))
        for seen in step.sightings:
            if seen.place == NOWHERE:
                continue
            place, until = self._staying.get(seen.entity, (NOWHERE, 0))
            if place != NOWHERE and (seen.present or seen.place == place):
                self._spend(seen.entity, place, min(step.time - until, self._max_gap))
                del self._staying[seen.entity]
            if seen.present:
                self.sighted.setdefault(seen.entity, set()).add((step.stream, step.visit, seen.place))
                self._spend(seen.entity, seen.place, seen.until - step.time)
                self._staying[seen.entity] = seen.place, seen.until

    def _spend(self, entity: int, place: int, micros: int) -> None:
        self.micros[edge_key(entity, EdgeType.TYPICAL_IN, place)] += max(micros, 0)

    def _join(self) -> None:
        self.counts.update(self.visits.values())
        for (stream, visit), place in self.visits.items():
            if (earlier := self.visits.get((stream, visit - 1))) is not None:
                self.weights[edge_key(earlier, EdgeType.LEADS_TO, place)] += 1
        for (stream, link), chain in self.chains.items():
            events = self.chains.get((stream, link - 1), [])[-1:] + chain
            self.weights.update(edge_key(a, EdgeType.FOLLOWED_BY, b) for a, b in pairwise(events))
        for entity, marks in self.sighted.items():
            self.weights.update(edge_key(entity, EdgeType.TYPICAL_IN, place) for _, _, place in marks)

"""`learn`: reads the history a little at a time, mines it without a lock, and commits the difference."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.errors import Conflict
from graphmem.core.records import Entity
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.causes.chances import Tally
from graphmem.episodic.causes.chronicle import STEP, Chronicle
from graphmem.episodic.causes.edges import learned_edge, store_causes
from graphmem.episodic.causes.mechanisms import REACTION, follows_readings, mechanisms
from graphmem.episodic.causes.routines import store_routines
from graphmem.episodic.causes.schema import Learn, Learned
from graphmem.episodic.causes.sessions import routines_in
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.history.past import Past

ATTEMPTS = 3
# A rule is compared with the sensors' readings on so many of its latest hits.
COMPARED_HITS = 50


class _Rewritten(Exception):
    """Steps were forgotten or merged while they were being mined."""


def learn(space: Space, request: Learn) -> Learned:
    for _ in range(ATTEMPTS):
        try:
            return _Learner(space).run(dry_run=request.dry_run)
        except _Rewritten:
            continue
    raise Conflict("the history kept being rewritten while it was mined; call learn again")


class _Learner:
    """One attempt. Each of its reads is short, since writers in this process wait for them."""

    def __init__(self, space: Space) -> None:
        self._space = space
        with space.reading() as snapshot:
            past = Past(snapshot)
            self._history = snapshot.header.epoch, snapshot.header.step_rewrites
            self._now, self._until, self._zone = snapshot.when(past.now), past.horizon, snapshot.zone
            things = snapshot.index.things.values()
            self._events = sorted(thing.seq for thing in things if getattr(thing, "pattern_count", 0))
            self._sensors = [t.seq for t in things if isinstance(t, Entity) and not t.state_counts]
            self._is_empty = not snapshot.index.size

    def run(self, *, dry_run: bool) -> Learned:
        if self._is_empty:
            return Learned()
        chronicle = Chronicle(self._zone)
        for seq in self._events:
            with self._past() as past:
                chronicle.read(past, [seq])
        rules = self._not_from_readings(chronicle, mechanisms(chronicle))
        edges, automatic = [learned_edge(chronicle, found) for found in rules], dict[int, Ints]()
        for found in rules:
            steps = chronicle.cells[found.rule.effect][STEP, found.effects[found.hits]]
            automatic[found.rule.effect] = np.union1d(automatic.get(found.rule.effect, steps), steps)
        routines = routines_in(chronicle, automatic)
        with self._space.rehearsing() if dry_run else self._space.writing() as draft:
            self._check(draft)
            causes, usual = store_causes(draft, edges), store_routines(draft, routines, self._until)
        added, removed = np.add(causes[1:], usual[1:]).tolist()
        return Learned(causes=causes[0], routines=usual[0], added=added, removed=removed)

    def _not_from_readings(self, chronicle: Chronicle, rules: list[Tally]) -> list[Tally]:
        """Drops the rules whose two events are both set off by one sensor's readings."""
        hits: dict[int, tuple[Ints, Ints]] = {}
        for at, found in enumerate(rules):
            cause, effect = (chronicle.events[seq] for seq in (found.rule.cause, found.rule.effect))
            if cause.seq not in chronicle.subjects or cause.subject != effect.subject:
                causes = chronicle.times(cause.seq)[found.causes[found.hits]]
                hits[at] = causes[-COMPARED_HITS:], (causes + found.delays(chronicle))[-COMPARED_HITS:]
        doubted = set[int]()
        since = min(chain.from_iterable(causes[:1].tolist() for causes, _ in hits.values()), default=0)
        for sensor in self._sensors if hits else ():
            with self._past() as past:
                if not (past.steps.entity(sensor).states == pages.READING).any():
                    continue
                readings = past.steps.readings(sensor, since - REACTION, self._until + 1).times
            doubted.update(at for at, times in hits.items() if follows_readings(*times, readings))
        return [found for at, found in enumerate(rules) if at not in doubted]

    @contextmanager
    def _past(self) -> Iterator[Past]:
        with self._space.reading() as snapshot:
            self._check(snapshot)
            yield Past(snapshot, self._now)

    def _check(self, snapshot: Snapshot) -> None:
        if (snapshot.header.epoch, snapshot.header.step_rewrites) != self._history:
            raise _Rewritten

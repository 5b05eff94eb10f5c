"""Prediction: the likely next locations, events and entities, from the present or after a given cue."""

from collections import Counter
from collections.abc import Collection
from itertools import islice

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.kinds import EdgeType
from graphmem.core.models import Rows
from graphmem.core.records import NOWHERE, Entity, Event, Location
from graphmem.core.time_of_day import same_hour
from graphmem.core.times import HOUR
from graphmem.core.values import DEFAULT_STREAM, fold
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.history_pages import STREAM, VISIT
from graphmem.episodic.episodes.sequences import Chain, StreamSequences
from graphmem.episodic.episodes.step_index import history_of
from graphmem.episodic.history import transitions
from graphmem.episodic.history.schema import Ranked
from graphmem.episodic.history.transitions import MAX_RANKED, Finder, Transitions, joined, ranked, shares
from graphmem.episodic.prediction import next_event
from graphmem.episodic.prediction.mixture import mixed
from graphmem.episodic.prediction.schema import Predict, Prediction

# Predicting from the present reads this many of a stream's events and visits, and so many other streams.
RECENT_ROWS = 5_000
OTHER_STREAMS = 20
# Voters that never saw the latest event know less than counts from further off, which get this share.
COUNTS_SHARE_IF_UNSEEN = 0.9
# This long after the latest event, the clock says more about what comes next than that event does.
STALE = HOUR
CLOCK_SHARPNESS = 16


def predict(space: Space, request: Predict) -> Prediction:
    with space.reading() as snapshot:
        past = _Past(snapshot, request)
        return past.from_present() if request.after is None else past.after(request.after)


class _Past:
    """The history that a request may use."""

    def __init__(self, snapshot: Snapshot, request: Predict) -> None:
        self.snapshot, self.step_index = snapshot, history_of(snapshot)
        self.at = None if request.at is None else snapshot.micros(request.at)
        self.all_streams = request.stream is None
        stream = snapshot.stream(request.stream or DEFAULT_STREAM)
        if stream is None and self.all_streams:
            stream = max(
                snapshot.index.streams.values(), key=lambda s: (s.last_time or 0, s.number), default=None
            )
        self.own = self.step_index.sequences.get(stream.number if stream else NOWHERE) or StreamSequences()

    def after(self, name: str) -> Prediction:
        events = self._events_named(name)
        places = set() if events else {place.seq for place in self.snapshot.named(name, Location)}
        streams = self._streams_with(events | places) if self.all_streams else [self.own]
        histories = [self._chains(stream) for stream in streams]

        def likely(find: Finder) -> Rows[Ranked]:
            return self._by_counts(joined(find(*history, events or places) for history in histories))

        if places:
            to_places, to_events = transitions.places_after_places, transitions.events_after_places
            here = min(places)
        else:
            to_places, to_events = transitions.places_after_events, transitions.events_after_events
            where = Counter(
                p
                for history, _ in histories
                for p in history.places[np.isin(history.things, [*events])].tolist()
            )
            here = max(where, key=where.__getitem__, default=NOWHERE)
        return Prediction(
            locations=likely(to_places), events=likely(to_events), entities=self._expected(here)
        )

    def from_present(self) -> Prediction:
        events, visits = self._chains(self.own, RECENT_ROWS)
        here = visits.things.item(-1) if len(visits.things) else NOWHERE
        moves = self._transitions(transitions.places_after_places, events, visits, here)
        return Prediction(
            locations=self._by_counts(moves),
            events=self._next_events(events, visits) if len(events.things) else Rows(),
            entities=self._expected(here),
        )

    def _next_events(self, events: Chain, visits: Chain) -> Rows[Ranked]:
        known = self._transitions(transitions.events_after_events, events, visits, events.things.item(-1))
        if self.at is not None and self.at - events.ends.item(-1) > STALE:
            weights = same_hour(events.times, self.at, self.snapshot.zone, CLOCK_SHARPNESS)
            chances = shares(events.things, weights)
        else:
            chances = mixed(self.snapshot, events)
            if events.things[-1] not in events.things[-next_event.VOTERS : -1]:
                counted, share = shares(known.things), COUNTS_SHARE_IF_UNSEEN
                chances = {
                    seq: (1 - share) * chances.get(seq, 0) + share * counted.get(seq, 0)
                    for seq in chances | counted
                }
        # An event that has never followed the latest one is listed only if it rivals those that have.
        seen = {seq: chances[seq] for seq in chances.keys() & known.things.tolist() if self._can_happen(seq)}
        least = max(seen.values(), default=0)
        rivals = {seq: p for seq, p in chances.items() if p >= least and self._can_happen(seq)}
        return ranked(self.snapshot, seen | rivals, known)

    def _can_happen(self, seq: int) -> bool:
        """A change can't start from a state or place that its subject has left."""
        event = self.snapshot.thing(seq)
        if event is None or event.before is None:
            return True
        track = self.step_index.entity(event.subject)
        column = track.states if isinstance(event.before, str) else track.places
        code = _last_told(column if self.at is None else column[: track.rows_before(self.at + 1)])
        if code is not None and isinstance(event.before, str):
            return fold(self.step_index.state_name(code)) == fold(event.before)
        return code in (None, event.before)

    def _transitions(self, find: Finder, events: Chain, visits: Chain, latest: int) -> Transitions:
        """From the stream's own history, or from other streams where that has no precedent."""
        own = find(events, visits, [latest])
        if len(own.things) or latest == NOWHERE:
            return own
        others = self._streams_with({latest}, OTHER_STREAMS)
        return joined(find(*self._chains(stream, RECENT_ROWS), [latest]) for stream in others)

    def _by_counts(self, found: Transitions) -> Rows[Ranked]:
        weights = None if self.at is None else found.near_hour(self.at, self.snapshot.zone)
        return ranked(self.snapshot, shares(found.things, weights), found)

    def _chains(self, stream: StreamSequences, most: int | None = None) -> tuple[Chain, Chain]:
        rows = slice(-most if most else None, None)
        return stream.events.chain.until(self.at).take(rows), stream.visits.chain.until(self.at).take(rows)

    def _streams_with(self, things: Collection[int], most: int | None = None) -> list[StreamSequences]:
        """Newest first."""
        streams = (stream for _, stream in sorted(self.step_index.sequences.items(), reverse=True))
        holding = (s for s in streams if any(t in s.events.things or t in s.visits.things for t in things))
        return list(islice(holding, most))

    def _events_named(self, name: str) -> set[int]:
        """The events with this name or, unless it is a location's, those that involve such an entity."""
        events, places = self.snapshot.named(name, Event), self.snapshot.named(name, Location)
        if events or places:
            # What follows a routine is what follows its last step.
            routines = (self.snapshot.thing(event.routine) for event in events)
            return {event.seq for event in events} | {s for r in routines if r for s in r.routine.steps[-1:]}
        return {
            seq
            for entity in self.snapshot.named(name, Entity)
            for seq in self.snapshot.neighbours(entity.seq, EdgeType.INVOLVES, incoming=True)
            if isinstance(self.snapshot.thing(seq), Event)
        }

    def _expected(self, place: int) -> Rows[Ranked]:
        """The entities seen in `place`, each with the share of visits on which it was."""
        counts, visits = self._sightings(place) if self.snapshot.thing(place) else ({}, 0)
        best = sorted(counts, key=lambda seq: (-counts[seq], seq))[:MAX_RANKED]
        return Rows(
            Ranked(
                label=thing.label, node_id=thing.id, count=int(count), probability=count / max(visits, count)
            )
            for seq in best
            if (count := counts[seq]) and (thing := self.snapshot.thing(seq))
        )

    def _sightings(self, place: int) -> tuple[dict[int, float], int]:
        """On how many visits each entity was seen in `place`, and the number of visits."""
        track = self.step_index.place(place)
        if self.at is None or not len(track) or self.at >= track.times[-1]:
            counts = self.snapshot.neighbours(place, EdgeType.TYPICAL_IN, incoming=True)
            return counts, self.snapshot.thing(place).visit_count
        table, until = self.step_index.table, self.at + 1

        def visits(steps: Ints) -> int:
            return len(np.unique(table[STREAM][steps] << 32 | table[VISIT][steps]))

        counts = {}
        for seq in self.step_index.occupants(place):
            seen = self.step_index.entity(seq)
            counts[seq] = float(visits(seen.steps[(seen.places == place) & (seen.times < until)]))
        return counts, visits(track.steps[: track.rows_before(until)])


def _last_told(codes: Ints) -> int | None:
    """The last code that names a state or a place. It is nearly always the very last."""
    if len(codes) and codes[-1] >= 0:
        return codes.item(-1)
    told = codes[codes >= 0]
    return told.item(-1) if len(told) else None

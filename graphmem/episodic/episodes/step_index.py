"""Step index: a space's whole history as columns, read from saved pages on demand and kept up to date.

Older episodes are in segments (`history_pages`). The newest ones and the open frames are the tail, which is
held as records. A step's own record is fetched with its episode only when an answer needs it.
"""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np

from graphmem.core.arrays import Floats, Ints
from graphmem.core.columns import unpack
from graphmem.core.records import NOWHERE, EpisodeRecord, Saved, Seen, Segment, Step, Thing
from graphmem.core.times import LATEST
from graphmem.core.values import fold
from graphmem.engine.index.index import Index
from graphmem.engine.transactions.retries import Stale
from graphmem.engine.transactions.segments import read_pages, segments_of
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.history_pages import SAVED_HISTORY, TRACKED, StepRows, Table
from graphmem.episodic.episodes.sequences import StreamSequences, sequences_of
from graphmem.episodic.episodes.tracks import PlaceTrack, Sightings, StepTable, Track

# How much of what was fetched stays in RAM: steps of saved episodes, and bytes of readings.
KEPT_STEPS, KEPT_READING_BYTES = 10_000, 32_000_000
FETCHED_STEPS = 1_024
PAGES_AT_ONCE = 32
# A step of so many of the newest segments is found without the table of all steps.
LATEST_SEGMENTS = 2
# Measured averages, for the memory budget.
_STEP_BYTES, _TRACK_BYTES = 1_500, 250
_TRACK_TYPES = {pages.SIGHTINGS: Sightings, pages.PLACES: PlaceTrack}


class StoredReadings(NamedTuple):
    """One entity's readings in order of time, and its rows of `THINNED` and `STRETCHES` without their key."""

    times: Ints
    values: Floats
    thinned: Ints
    stretches: Ints

    @classmethod
    def of(cls, found: Ints, thinned: Ints, stretches: Ints) -> "StoredReadings":
        """Sorts the rows of the three tables. Readings at one time keep their order."""
        if (found[0, 1:] < found[0, :-1]).any():
            found = found[:, found[0].argsort(kind="stable")]
        return cls(found[0], np.ascontiguousarray(found[1]).view(np.float64), thinned, stretches)


def history_of(snapshot: Snapshot) -> "StepIndex":
    """What is committed of the space's history. It reads through `snapshot`, so don't keep it."""
    history = snapshot.view(StepIndex)
    history.read_through(snapshot)
    return history


class StepIndex:
    kinds: ClassVar[frozenset[str]] = frozenset({"episode", "step", "segment"})
    # Removing a note or a fact leaves it alone. It goes only when steps are rewritten.
    survives_rewrites: ClassVar[bool] = True
    saved_as: ClassVar[str] = SAVED_HISTORY.name

    def __init__(self, index: Index) -> None:
        self._index = index
        self._beyond = index.header.saved.get(self.saved_as, Saved()).beyond
        self._segments = segments_of(index, self.saved_as)
        self._snapshot: Snapshot
        # By step number. What commits write waits here until something is asked.
        self._pending: dict[int, tuple[Step, int]] = {}
        self._tail: dict[int, tuple[Step, StepRows]] = {}
        self._tail_ids: dict[int, str] = {}
        self._state_codes: dict[str, int] = {}
        self._state_names: list[str] = []
        # Each of these is loaded when it is first needed. Most questions about one thing need no table.
        self._table: StepTable | None = None
        self._all = Track(np.empty((2, 0), np.int64))
        self._latest_episodes: dict[int, int] | None = None
        self._buckets: dict[tuple[str, int], dict[int, Any]] = {}
        self._sequences: dict[int, StreamSequences] | None = None
        self._episodes: OrderedDict[int, tuple[str, dict[int, Step]]] = OrderedDict()
        self._reading_pages: OrderedDict[str, Ints] = OrderedDict()
        self._kept_steps = self._reading_bytes = self._track_bytes = 0
        # The longest that any step was repeated.
        self._longest_repeat = 0

    def read_through(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._take_in_pending()

    # Columns.

    @property
    def table(self) -> StepTable:
        return self._table or self._load_steps()

    @property
    def all(self) -> Track:
        if self._table is None:
            self._load_steps()
        return self._all

    @property
    def first_time(self) -> int | None:
        """That of the earliest step, if there is one."""
        if self._table is None and self._segments:
            return min(
                *(each.start for each in self._segments),
                *(step.time for step, _ in self._tail.values()),
                LATEST,
            )
        return self.all.times.item(0) if len(self.all) else None

    def stream(self, number: int) -> Track:
        return self.all.taking(self.table[pages.STREAM][self.all.steps] == number)

    def entity(self, seq: int) -> Sightings:
        return self._track(pages.SIGHTINGS, seq)  # type: ignore[no-any-return]

    def event(self, seq: int) -> Track:
        return self._track(pages.EVENTS, seq)  # type: ignore[no-any-return]

    def place(self, seq: int) -> PlaceTrack:
        return self._track(pages.PLACES, seq)  # type: ignore[no-any-return]

    def track_of(self, thing: Thing) -> Track:
        """Empty for a concept, which is in no step."""
        table = {"entity": pages.SIGHTINGS, "location": pages.PLACES}.get(thing.kind, pages.EVENTS)
        return self._track(table, thing.seq)  # type: ignore[no-any-return]

    def occupants(self, place: int) -> list[int]:
        """The entities that have ever been there, or were looked for there."""
        return self._track(pages.OCCUPANTS, place).steps.tolist()  # type: ignore[no-any-return]

    def keys(self, table: Table) -> list[int]:
        """The seqs of all things that have a track in the table."""
        return sorted(key for bucket in range(table.buckets) for key in self._bucket(table, bucket))

    @property
    def sequences(self) -> dict[int, StreamSequences]:
        """By stream number."""
        if self._sequences is None:
            self._sequences = sequences_of(self.table, self._rows(pages.CHAINS, 0))
            self._track_bytes += sum(each.nbytes for each in self._sequences.values())
        return self._sequences

    def going_on(self, track: Track, time: int) -> Ints:
        """The track's steps that began before `time`, and were still being repeated then or later."""
        if not track.rows_before(time):
            return track.steps[:0]
        table = self.table
        steps = track.steps[track.between(time - self._longest_repeat, time)]
        return steps[table.untils(steps) >= time]

    def state_name(self, code: int) -> str:
        if code >= len(self._state_names):
            self._state_names = list(self._state_codes)
        return self._state_names[code]

    def folded_states(self, codes: Ints) -> Ints:
        """The codes, with one code for all the spellings of a state."""
        distinct, which = np.unique(codes, return_inverse=True)
        first: dict[str, int] = {}
        same = [
            code if code < 0 else first.setdefault(fold(self.state_name(code)), code)
            for code in distinct.tolist()
        ]
        return np.array(same, np.int64)[which]

    def codes_of(self, state: str, codes: Ints) -> list[int]:
        """Those of `codes` that spell `state`."""
        return [
            code
            for code in np.unique(codes[codes >= 0]).tolist()
            if fold(self.state_name(code)) == fold(state)
        ]

    def row_of(self, step: Step, seen: Seen) -> pages.Row:
        """The row that a sighting would have in its entity's track."""
        return pages.sighting_row(step, step.number, seen, self._state_codes)[1:]

    def readings(self, entity: int, since: int, until: int) -> StoredReadings:
        """All those in the period, the last one before it, and maybe others near it."""
        track = self.entity(entity)
        numeric = track.taking(track.states == pages.READING)
        ended = numeric.untils[numeric.untils < since]
        first = int(ended.max()) if len(ended) else since
        segments = [s for s in self._segments if s.end >= first and s.start < until]
        recent = numeric.steps[numeric.steps >= min(self._tail, default=0)]
        steps = [self._tail[number][0] for number in sorted(self._tail.keys() & recent.tolist())]
        tails = pages.reading_tables(
            (step, seen) for step in steps for seen in step.sightings if seen.entity == entity
        )
        return StoredReadings.of(
            *(
                np.concatenate([*self._saved_readings(table, entity, segments), tail[1:]], axis=1)
                for table, tail in zip(pages.OF_READINGS, tails, strict=True)
            )
        )

    # Records.

    def steps(self, numbers: Iterable[int]) -> Iterator[Step]:
        """The records, which are shared: clone one to change it."""
        numbers = list(map(int, numbers))
        at = 0
        while at < len(numbers):
            # Enough episodes to be worth a round trip, and few enough to be held at once.
            chunk = numbers[at : at + FETCHED_STEPS]
            found = self._fetched(chunk)
            for number in chunk:
                if number in self._tail:
                    yield self._tail[number][0]
                elif (steps := found.get(self.episode(number))) is None:
                    break
                elif number in steps:
                    yield steps[number]
                else:
                    raise Stale
                at += 1

    def step(self, number: int) -> Step:
        return next(self.steps([number]))

    def sighting(self, number: int, entity: int) -> Seen:
        return next(seen for seen in self.step(number).sightings if seen.entity == entity)

    def episode(self, number: int) -> int:
        """The seq of a step's episode, or NOWHERE while its frame is open."""
        if self._table is None and number in self._tail:
            return self._tail[number][1].step[pages.EPISODE]
        if self._table is None and self._latest_episodes is None:
            self._latest_episodes = {}
            for cells, _ in self._pages(pages.STEPS_PAGE, self._segments[-LATEST_SEGMENTS:]):
                self._latest_episodes.update(cells[[pages.NUMBER, pages.EPISODE]].T.tolist())
        found = (self._latest_episodes or {}).get(number)
        return self.table[pages.EPISODE].item(number) if found is None else found

    def episode_id(self, number: int) -> str | None:
        """It costs nothing just after the step was fetched."""
        seq = self.episode(number)
        return self._tail_ids.get(seq) or (None if seq == NOWHERE else self._fetch([seq])[seq][0])

    # The protocol of a view.

    def put(self, records: Sequence[Step | EpisodeRecord | Segment]) -> None:
        for record in records:
            if isinstance(record, Step):
                self._pending[record.number] = record, NOWHERE
            elif isinstance(record, EpisodeRecord) and record.seq < self._beyond:
                self._evict(record.seq)
            elif isinstance(record, EpisodeRecord):
                self._tail_ids[record.seq] = record.id
                self._pending.update((step.number, (step, record.seq)) for step in record.steps)
        if any(
            isinstance(r, Segment) and r.index == self.saved_as and r not in self._segments for r in records
        ):
            self._take_in_pending()
            self._segments = segments_of(self._index, self.saved_as)
            self._latest_episodes = None
            self._beyond = beyond = self._index.header.saved[self.saved_as].beyond
            self._tail = {
                n: held for n, held in self._tail.items() if not 0 <= held[1].step[pages.EPISODE] < beyond
            }
            self._tail_ids = {seq: id_ for seq, id_ in self._tail_ids.items() if seq >= beyond}

    def drop(self, seqs: Sequence[int]) -> None:
        """Removing an episode raises `step_rewrites`, after which the view is built anew."""

    @property
    def nbytes(self) -> int:
        steps = len(self._tail) + len(self._pending) + self._kept_steps
        return (
            _STEP_BYTES * steps
            + self._reading_bytes
            + self._track_bytes
            + (self._table.nbytes if self._table else 0)
        )

    # Keeping up.

    def _take_in_pending(self) -> None:
        pending, self._pending = self._pending, {}
        for number, (step, episode) in pending.items():
            known = self._tail.get(number)
            if known is not None and known[0] == step:
                # It has only been frozen.
                rows = known[1]._replace(
                    step=(*known[1].step[: pages.EPISODE], episode, *known[1].step[pages.CUE :])
                )
            else:
                rows = pages.rows_of(step, episode, self._state_codes)
                self._update_tracks(rows)
            self._tail[number] = step, rows
            if self._table is not None:
                self._table.put(rows.step)
                self._longest_repeat = max(self._longest_repeat, rows.step[pages.LASTS])
                if known is None:
                    self._track_bytes += self._all.put((step.time, number))
            if known is None and self._sequences is not None and not step.stated:
                self._track_bytes += self._sequences.setdefault(step.stream, StreamSequences()).add(step)

    def _update_tracks(self, rows: StepRows) -> None:
        for table, own in zip(TRACKED, rows.tracked, strict=True):
            for row in own:
                if (bucket := self._buckets.get((table.name, row[0] % table.buckets))) is not None:
                    if row[0] not in bucket:
                        bucket[row[0]] = _empty(table)
                        self._track_bytes += _TRACK_BYTES
                    self._track_bytes += bucket[row[0]].put(row[1:])

    # Loading.

    def _pages(self, name: str, segments: list[Segment]) -> Iterator[tuple[Ints, list[str]]]:
        stored = self._snapshot.committed()
        for first in range(0, len(segments), PAGES_AT_ONCE):
            yield from map(unpack, read_pages(stored, segments[first : first + PAGES_AT_ONCE], name))

    def _load_steps(self) -> StepTable:
        table = StepTable(self._index.header.counters.get("step", 0))
        for cells, _ in self._pages(pages.STEPS_PAGE, self._segments):
            table.put_many(cells)
        if self._tail:
            table.put_many(
                pages.as_table(sorted(rows.step for _, rows in self._tail.values()), pages.FLAGS + 1)
            )
        numbers = np.flatnonzero(table.has(pages.EXISTS))
        times = table[pages.TIME][numbers]
        order = times.argsort(kind="stable") if (times[1:] < times[:-1]).any() else slice(None)
        self._table, self._all = table, Track(np.stack([times[order], numbers[order]]))
        self._track_bytes += self._all.cells.nbytes
        self._longest_repeat, self._latest_episodes = int(table[pages.LASTS].max(initial=0)), None
        return table

    def _track(self, table: Table, key: int) -> Any:
        track = self._bucket(table, key % table.buckets).get(key)
        return _empty(table) if track is None else track

    def _bucket(self, table: Table, bucket: int) -> dict[int, Any]:
        tracks = self._buckets.get((table.name, bucket))
        if tracks is None:
            cells, kind = self._rows(table, bucket), _TRACK_TYPES.get(table, Track)
            firsts = np.flatnonzero(np.diff(cells[0], prepend=NOWHERE)).tolist()
            tracks = {
                cells.item(0, a): kind(cells[1:, a:b].copy()) for a, b in pairwise([*firsts, cells.shape[1]])
            }
            self._buckets[table.name, bucket] = tracks
            self._track_bytes += cells[1:].nbytes + _TRACK_BYTES * len(tracks)
        return tracks

    def _rows(self, table: Table, bucket: int) -> Ints:
        """The saved rows and the tail's, in order."""
        parts, at = [], TRACKED.index(table)
        for cells, texts in self._pages(table.page(bucket), self._segments):
            if texts:
                codes = np.array(
                    [self._state_codes.setdefault(text, len(self._state_codes)) for text in texts]
                )
                states = cells[pages.STATE_COLUMN]
                states[states >= 0] = codes[states[states >= 0]]
            parts.append(cells)
        tail = [
            row
            for _, rows in self._tail.values()
            for row in rows.tracked[at]
            if row[0] % table.buckets == bucket
        ]
        return pages.in_order(table, np.concatenate([*parts, pages.as_table(tail, table.width)], axis=1))

    def _saved_readings(self, table: Table, entity: int, segments: list[Segment]) -> Iterator[Ints]:
        name, kept = table.page(entity), self._reading_pages
        segments = [segment for segment in segments if name in segment.pages]
        for first in range(0, len(segments), PAGES_AT_ONCE):
            some = segments[first : first + PAGES_AT_ONCE]
            lacking = [segment for segment in some if segment.page_id(name) not in kept]
            for segment, (cells, _) in zip(lacking, self._pages(name, lacking), strict=True):
                kept[segment.page_id(name)] = cells
                self._reading_bytes += cells.nbytes
            for segment in some:
                kept.move_to_end(id_ := segment.page_id(name))
                start, end = kept[id_][0].searchsorted((entity, entity + 1)).tolist()
                yield kept[id_][1:, start:end]
            while self._reading_bytes > KEPT_READING_BYTES:
                self._reading_bytes -= kept.popitem(last=False)[1].nbytes

    def _fetched(self, numbers: list[int]) -> dict[int, dict[int, Step]]:
        """The steps of the episodes that hold the first of `numbers`: as many as may be kept, or at least
        one.
        """
        seqs = list(dict.fromkeys(self.episode(number) for number in numbers if number not in self._tail))
        counters = self._index.header.counters
        steps_each = counters.get("step", 0) // max(counters.get("episode", 0), 1) + 1
        return {seq: steps for seq, (_, steps) in self._fetch(seqs[: KEPT_STEPS // steps_each + 1]).items()}

    def _fetch(self, seqs: list[int]) -> dict[int, tuple[str, dict[int, Step]]]:
        if lacking := [seq for seq in seqs if seq not in self._episodes]:
            for episode in self._snapshot.committed().nodes(lacking):
                self._episodes[episode.seq] = episode.id, {step.number: step for step in episode.steps}
                self._kept_steps += len(episode.steps)
        if not all(seq in self._episodes for seq in seqs):
            # Another worker has forgotten it since the snapshot was taken.
            raise Stale
        found = {seq: self._episodes[seq] for seq in seqs}
        for seq in seqs:
            self._episodes.move_to_end(seq)
        while self._kept_steps > KEPT_STEPS and len(self._episodes) > len(seqs):
            self._evict(next(iter(self._episodes)))
        return found

    def _evict(self, seq: int) -> None:
        self._kept_steps -= len(self._episodes.pop(seq, ("", {}))[1])


def _empty(table: Table) -> Track:
    return _TRACK_TYPES.get(table, Track)(np.empty((table.width - 1, 0), np.int64))

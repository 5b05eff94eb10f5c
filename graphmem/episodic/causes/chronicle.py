"""Every event's occurrences, copied out of the step index so that they can be mined without a lock."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, Entity, Event, Step
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.graph_updates import STATE_CHANGE
from graphmem.episodic.history.past import Past
from graphmem.episodic.history.sources import event_spans
from graphmem.episodic.history.span_table import PLACE as SPAN_PLACE
from graphmem.episodic.history.span_table import START
from graphmem.episodic.history.span_table import STEP as SPAN_STEP

TIME, STEP, END, PLACE, STREAM, FLAGS = range(6)


@dataclass
class Chronicle:
    """By each event's seq: its record, its entity if it is a change, and a column for each occurrence."""

    zone: tzinfo
    events: dict[int, Event] = field(default_factory=dict)
    subjects: dict[int, Entity] = field(default_factory=dict)
    cells: dict[int, Ints] = field(default_factory=dict)
    _changes: dict[tuple[int, bool], tuple[Ints, Ints]] = field(default_factory=dict)

    def read(self, past: Past, seqs: Iterable[int]) -> None:
        """Adds those of the events that there are. The name of a routine is none."""
        table = past.steps.table
        for event in map(past.snapshot.thing, seqs):
            if isinstance(event, Event) and event.routine == NOWHERE:
                found = event_spans(past, event)
                times, steps = found[START], found[SPAN_STEP]
                ends = np.where(table.has(pages.TIMED, steps), table.ends(steps), times)
                columns = (table[column][steps] for column in (pages.STREAM, pages.FLAGS))
                self.cells[event.seq] = np.stack([times, steps, ends, found[SPAN_PLACE], *columns])
                self.events[event.seq] = event
                if subject := past.snapshot.thing(event.subject):
                    self.subjects[event.seq] = subject

    def apply(self, edits: Mapping[int, Step | None]) -> None:
        """Makes it tell what will be left once some steps are replaced, or with None removed."""
        added: defaultdict[int, list[pages.Row]] = defaultdict(list)
        for step in filter(None, edits.values()):
            flags = pages.HAS_EVENTS * bool(step.events) | pages.HAS_CAUSE * (step.cause != NOWHERE)
            end = step.end if step.timed else step.time
            for seq in {*step.events, *step.noticed}:
                added[seq].append((step.time, step.number, end, step.place, step.stream, flags))
        for seq, cells in self.cells.items():
            kept = cells[:, ~np.isin(cells[STEP], list(edits))]
            cells = np.concatenate([kept, pages.as_table(added[seq], FLAGS + 1)], axis=1)
            self.cells[seq] = cells[:, np.lexsort((cells[STEP], cells[TIME]))]

    def times(self, seq: int) -> Ints:
        return self.cells[seq][TIME]  # type: ignore[no-any-return]

    def merged(self, seqs: Iterable[int]) -> tuple[Ints, Ints]:
        """Returns the occurrences of some events in one order of time, and the event of each."""
        seqs = list(seqs)
        cells = np.concatenate([np.empty((FLAGS + 1, 0), np.int64), *(self.cells[s] for s in seqs)], axis=1)
        events = np.repeat(np.array(seqs, np.int64), [len(self.times(seq)) for seq in seqs])
        order = np.lexsort((cells[STEP], cells[TIME]))
        return cells[:, order], events[order]

    def changes(self, seq: int) -> tuple[Ints, Ints]:
        """Returns the times and events of all the changes of a change's entity: of its state, or its place.

        For any other event, those are its own occurrences.
        """
        family = _family(self.events[seq])
        if family not in self._changes:
            cells, events = self.merged(self._families[family])
            self._changes[family] = cells[TIME].copy(), events
        return self._changes[family]

    def rest(self, seq: int) -> str | None:
        """Returns the state in which a change's entity has spent most of its time."""
        if self.events[seq].event_type != STATE_CHANGE or seq not in self.subjects:
            return None
        times, events = self.changes(seq)
        changes, which = np.unique(events[:-1], return_inverse=True)
        spent = Counter[str]()
        for change, micros in zip(changes.tolist(), np.bincount(which, np.diff(times)), strict=True):
            spent[str(self.events[change].after)] += int(micros)
        return max(spent, key=spent.__getitem__, default=None)

    @cached_property
    def _families(self) -> dict[tuple[int, bool], list[int]]:
        found = defaultdict(list)
        for seq, event in self.events.items():
            found[_family(event)].append(seq)
        return found


def changes_of(snapshot: Snapshot, entity: int) -> list[int]:
    """Returns the events that graphmem has noticed of an entity."""
    involving = snapshot.neighbours(entity, EdgeType.INVOLVES, incoming=True) if entity != NOWHERE else {}
    return [seq for seq in involving if getattr(snapshot.thing(seq), "subject", NOWHERE) == entity]


def _family(event: Event) -> tuple[int, bool]:
    is_own = event.subject == NOWHERE
    return (event.seq, True) if is_own else (event.subject, event.event_type == STATE_CHANGE)

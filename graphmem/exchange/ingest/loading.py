"""Storing a log's rows. A reading that continues a series never becomes an `Observation` at all."""

from collections.abc import Iterator
from copy import copy
from itertools import compress

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.collector import collector_paused
from graphmem.core.times import EPOCH, to_datetime
from graphmem.core.values import DERIVED_ID
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.receipts import Receipts
from graphmem.episodic.episodes.observe import (
    Observed,
    as_readings,
    is_new_observation,
    observe_as_step,
    observe_one,
)
from graphmem.episodic.episodes.schema import Observation
from graphmem.episodic.episodes.series import Cursor, Readings, extend_series
from graphmem.episodic.episodes.units import in_own_units
from graphmem.episodic.spatial.locating import SpatialLocator
from graphmem.exchange.ingest.row_receipts import RowLedger
from graphmem.exchange.ingest.schema import Logged, LogRows, readings_in


@collector_paused()
def log_rows(space: Space, rows: LogRows) -> Logged:
    with space.writing() as draft:
        if rows.settled:
            draft.settings = draft.settings.model_copy(update={"debounce_seconds": 0})
        # Each row's place among the templates and then the observations.
        sources, forms = [*rows.templates, *rows.observations], np.array(rows.forms, np.int64)
        forms[forms < 0] = np.arange(len(rows.templates), len(sources))
        note_times = [None] * len(rows.templates) + [_time_of_note(draft, row) for row in rows.observations]
        ledger = RowLedger(draft, rows, (time for time in note_times if time is not None))
        receipts = Receipts(draft, (observation.id for observation in rows.observations))
        draft.look_up_ids(o.id for o in rows.observations if o.id is not None and o.text is not None)
        known, read_otherwise = ledger.known()
        new, loader = ~known, _Loader(draft, rows)

        def is_wanted(at: int) -> bool:
            row, note_time = sources[forms[at]], None if rows.ids[at] else note_times[forms[at]]
            if rows.ids[at] or (note_time is not None and not receipts.has(row.id or "")):
                new[at] = not ledger.is_forgotten(rows.times[at] if note_time is None else note_time, row)
            return bool(new[at])

        columns = _columns(rows, forms, new, loader.cursors)
        left = (row for row in columns if is_wanted(row[-1])) if ledger.has_forgotten else columns
        while row := extend_series(draft, left, rows.values):
            _, time, first, at = row
            if (form := forms.item(at)) < len(rows.templates):
                loader.add_readings(form, time, first)
            elif is_new_observation(
                draft, receipts, sources[form], None if rows.ids[at] else note_times[form]
            ):
                loader.add(sources[form])
            else:
                new[at] = False
        ledger.store(new, sources, forms)
        if not rows.live and draft.header.clock != draft.index.header.clock:
            draft.header.recorded_until = draft.header.clock
    return Logged(
        observed=int(new.sum()),
        duplicates=int((~new).sum()),
        frozen=loader.frozen,
        read_otherwise=read_otherwise,
        forgotten=ledger.stopped,
    )


def _columns(rows: LogRows, forms: Ints, which: Mask, cursors: dict[int, Cursor]) -> Iterator[Readings]:
    """Some of the rows, each with the cursor that its template has when its turn comes."""
    counts = np.array([*map(readings_in, rows.templates), *[0] * len(rows.observations)], np.int64)[forms]
    firsts, positions = (counts.cumsum() - counts)[which].tolist(), np.flatnonzero(which).tolist()
    times = compress(rows.times, which.tolist())
    return zip(map(cursors.get, forms[which].tolist()), times, firsts, positions, strict=True)


class _Loader:
    """Observes the rows that no cursor has taken."""

    def __init__(self, draft: Draft, rows: LogRows) -> None:
        self._draft, self._locator = draft, SpatialLocator(draft)
        self._values = rows.values
        # Its own copies, which are filled in for each row. Debouncing asks whether they have a time.
        self._templates = [
            each.model_copy(update={"time": EPOCH, "entities": list(map(copy, each.entities))})
            for each in rows.templates
        ]
        # By template, for as long as its names mean the same and it has nothing to teach.
        self.cursors: dict[int, Cursor] = {}
        self.frozen = 0

    def add_readings(self, form: int, time: int, first: int) -> None:
        draft, template = self._draft, self._templates[form]
        stream, readings = (
            draft.edit_stream(template.stream),
            [s for s in template.entities if type(s.state) is float],
        )
        if readings and form not in self.cursors and (sensors := as_readings(draft, template)):
            self.cursors[form] = Cursor(stream, sensors)
            if not extend_series(draft, [(self.cursors[form], time, first, 0)], self._values):
                return
        for at, sighting in enumerate(readings, first):
            vars(sighting)["state"] = self._values[at]
        if form in self.cursors or (not readings and in_own_units(draft, template) is template):
            self._follow(observe_as_step(draft, stream, template, time, time, self._locator), may_teach=False)
        else:
            self.add(template.model_copy(update={"time": to_datetime(time)}))

    def add(self, observation: Observation) -> None:
        outcome = observe_one(self._draft, observation, self._locator)
        self._follow(outcome, may_teach=any(each.state_class for each in observation.entities))

    def _follow(self, outcome: Observed, *, may_teach: bool) -> None:
        self.frozen += len(outcome.frozen)
        if may_teach or self._draft.described:
            self.cursors.clear()


def _time_of_note(draft: Draft, row: Observation) -> int | None:
    """The time of a row with text whose id is a digest. By that it is known once it has been forgotten."""
    is_digest = row.text is not None and (row.id or "").startswith(DERIVED_ID)
    return draft.micros(row.time) if is_digest and row.time is not None else None

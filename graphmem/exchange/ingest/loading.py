"""Storing a log's rows. A reading that continues a series never becomes an `Observation` at all."""

from itertools import islice

from graphmem.core.records import Stream
from graphmem.core.times import to_datetime
from graphmem.core.values import DERIVED_ID
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.receipts import Receipts
from graphmem.episodic.episodes.observe import as_readings, is_new_observation, observe_one
from graphmem.episodic.episodes.schema import Observation
from graphmem.episodic.episodes.series import Sensors, extend_series
from graphmem.episodic.spatial.locating import SpatialLocator
from graphmem.exchange.ingest.row_receipts import RowLedger
from graphmem.exchange.ingest.schema import Logged, LogRows


def log_rows(space: Space, rows: LogRows) -> Logged:
    done = Logged(observed=0, duplicates=0, frozen=0, read_otherwise=0)
    with space.writing() as draft:
        if rows.settled:
            draft.settings = draft.settings.model_copy(update={"debounce_seconds": 0})
        times = [time for time, id_ in zip(rows.times, rows.ids, strict=True) if id_]
        times += [time for row in rows.observations if (time := _time_of_note(draft, row)) is not None]
        ledger = RowLedger(draft, rows.ids, times)
        receipts = Receipts(draft, (observation.id for observation in rows.observations))
        draft.look_up_ids(o.id for o in rows.observations if o.id is not None and o.text is not None)
        locator = SpatialLocator(draft)
        observations, values = iter(rows.observations), iter(rows.values)
        sizes = [len(template.entities) for template in rows.templates]
        # By template, what its names have been found to mean.
        known: dict[int, tuple[Stream, Sensors]] = {}
        for form, time, id_, naming in zip(rows.forms, rows.times, rows.ids, rows.namings, strict=True):
            observation, readings = (
                (next(observations), []) if form < 0 else (None, list(islice(values, sizes[form])))
            )
            if id_ and (stored := ledger.known_naming(id_, time, naming)) is not None:
                done.duplicates += 1
                done.read_otherwise += stored != naming
                continue
            row = observation or rows.templates[form]
            note_time = None if id_ else _time_of_note(draft, row)
            if (
                ledger.has_forgotten
                and (id_ or (note_time is not None and not receipts.has(row.id or "")))
                and ledger.is_forgotten(time if note_time is None else note_time, row)
            ):
                done.duplicates += 1
                continue
            if id_:
                ledger.add(id_, time, naming, row)
            if observation is None:
                found = known.get(form) or _resolved(draft, rows.templates[form], form, known)
                if found and extend_series(draft, found[0], time, found[1], readings):
                    continue
                observation = _filled(rows.templates[form], time, readings)
            elif not is_new_observation(draft, receipts, observation, note_time):
                done.duplicates += 1
                continue
            done.frozen += len(observe_one(draft, observation, locator).frozen)
            if draft.described:
                known.clear()
        ledger.store()
        if not rows.live and draft.header.clock != draft.index.header.clock:
            draft.header.recorded_until = draft.header.clock
    done.forgotten = ledger.stopped
    done.observed = len(rows.forms) - done.duplicates
    return done


def _time_of_note(draft: Draft, row: Observation) -> int | None:
    """The time of a row with text whose id is a digest. By that it is known once it has been forgotten."""
    is_digest = row.text is not None and (row.id or "").startswith(DERIVED_ID)
    return draft.micros(row.time) if is_digest and row.time is not None else None


def _resolved(
    draft: Draft, template: Observation, form: int, known: dict[int, tuple[Stream, Sensors]]
) -> tuple[Stream, Sensors] | None:
    if sensors := as_readings(draft, template):
        known[form] = draft.edit_stream(template.stream), sensors
    return known.get(form)


def _filled(template: Observation, time: int, readings: list[float]) -> Observation:
    sightings = [
        each.model_copy(update={"state": value})
        for each, value in zip(template.entities, readings, strict=True)
    ]
    return template.model_copy(update={"time": to_datetime(time), "entities": sightings})

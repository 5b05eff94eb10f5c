"""Removing the digests of forgotten observations, which could confirm a guess at what they said.

A step doesn't record its receipt, so the receipts are found by time. Those of notes go with their notes.
"""

from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from graphmem.core.arrays import Ints, Mask
from graphmem.core.records import NOWHERE, FactRecord, NoteRecord, Receipt, SingleValued, Step
from graphmem.core.times import HOUR
from graphmem.core.values import fold
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.receipts import is_digest
from graphmem.engine.transactions.row_receipts import GONE, THING, TIME, HourOfRows, hours_of
from graphmem.episodic.episodes.step_index import history_of
from graphmem.semantic.facts.triple_index import TripleIndex
from graphmem.semantic.facts.validity import declaration_id
from graphmem.upkeep.rewriting.entity_state import Edits

MOST_HOURS_ASKED = 20_000


class _Spans:
    """Stretches of time, with both ends."""

    def __init__(self, spans: Iterable[tuple[int, int]] | Ints) -> None:
        rows = np.array(spans if isinstance(spans, np.ndarray) else list(spans), np.int64).reshape(-1, 2)
        self.rows = rows[rows[:, 0].argsort()]
        self._ends = np.append(np.maximum.accumulate(self.rows[:, 1]), np.iinfo(np.int64).min)

    def hold(self, times: Ints) -> Mask:
        return np.asarray(times <= self._ends[self.rows[:, 0].searchsorted(times, "right") - 1])

    def touch(self, hour: int) -> bool:
        return bool(self._ends[self.rows[:, 0].searchsorted((hour + 1) * HOUR) - 1] >= hour * HOUR)

    def hours(self, draft: Draft) -> set[int]:
        """Those that it touches or, if they are very many, those of them that have rows."""
        ends = np.unique(self.rows // HOUR, axis=0)
        if (ends[:, 1] - ends[:, 0]).sum() > MOST_HOURS_ASKED:
            return set(filter(self.touch, (int(record.id) for record in draft.store.scan("row_receipts"))))
        return {hour for first, last in ends.tolist() for hour in range(first, last + 1)}


class _Loss:
    """When a draft's edits take something from the history, and when something is left."""

    def __init__(self, draft: Draft, edits: Edits) -> None:
        self._draft, self._history = draft, history_of(draft)
        self._starts = {number: step and step.time for number, step in edits.items()}
        self._left: dict[int, _Spans] = {}
        self._lost: dict[int, list[tuple[int, int]]] = {}
        spans = []
        self.has_bare_steps = False
        for old in self._history.steps(edits):
            new = edits[old.number]
            is_cut = new is not None and new.time > old.time
            lost = _told_of(old) - (_told_of(new) if new and not is_cut else set())
            if lost or new is None or is_cut:
                spans.append((old.time, new.time - 1 if new and is_cut else last_repeat(old)))
                self.has_bare_steps |= old.note == NOWHERE or old.count > 1
            for seq in lost:
                self._lost.setdefault(seq, []).append(spans[-1])
        self.spans = _Spans(spans)
        self._of_thing = {seq: _Spans(own) for seq, own in self._lost.items()}

    def takes(self, thing: int, times: Ints) -> Mask:
        """Which rows about `thing`, or about several, may have lost something."""
        if thing in self._of_thing:
            return self._of_thing[thing].hold(times)
        # One that has been merged goes by another seq now.
        return self.spans.hold(times) & (thing not in self._draft.index.things)

    def left(self, thing: int = NOWHERE) -> _Spans:
        """The times of what remains of `thing`, or of anything."""
        if thing not in self._left:
            known = self._draft.index.things.get(thing)
            track = self._history.track_of(known) if known else self._history.all
            rows = np.stack([track.times, self._history.table.untils(track.steps)], axis=1)
            kept = np.full(len(rows), thing not in self._draft.removed)
            for at in np.flatnonzero(np.isin(track.steps, list(self._starts))).tolist():
                start = self._starts[track.steps.item(at)]
                kept[at] &= start is not None
                rows[at, 0] = start or rows[at, 0]
            self._left[thing] = _Spans(rows[kept])
        return self._left[thing]


def _told_of(step: Step) -> set[int]:
    return {*step.events, *(seen.entity for seen in step.sightings)}


def last_repeat(step: Step) -> int:
    return max([step.time if step.timed else step.end, *(seen.until for seen in step.sightings)])


def blank_receipts(draft: Draft, edits: Edits, *, purge: bool) -> None:
    """Of the observations that the edits remove or cut. With `purge`, their rows can be loaded again."""
    if not edits:
        return
    loss = _Loss(draft, edits)
    for hour in hours_of(draft, loss.spans.hours(draft)).values():
        if len(hour.keys) or len(hour.tombstones) or hour.closed_until is not None:
            _bury(draft, hour, loss)
            if purge:
                _lift(hour, loss.spans.hold(hour.tombstones[:, TIME]), loss)
            hour.store(draft)
    if loss.has_bare_steps:
        for receipt in _observations_receipts(draft, loss):
            is_gone = receipt.time is not None and not loss.left().hold(np.array([receipt.time]))[0]
            if purge and is_gone and is_digest(receipt.id):
                draft.discard(receipt)
            elif receipt.digest or is_gone:
                draft.put(
                    Receipt(id=receipt.id, digest="", forgotten=True)
                    if is_gone
                    else replace(receipt, digest="", subject=NOWHERE)
                )


def _bury(draft: Draft, hour: HourOfRows, loss: _Loss) -> None:
    hour.close(draft.index.header.clock or draft.now)
    hour.purged = False
    times, things = hour.origins[:, TIME], hour.origins[:, THING]
    taken = np.zeros(len(times), bool)
    for thing in np.unique(things).tolist():
        taken[things == thing] = loss.takes(thing, times[things == thing])
    hour.bury(taken)
    times, things = hour.tombstones[:, TIME], hour.tombstones[:, THING].copy()
    for thing in set(things.tolist()) - {GONE}:
        own = things == thing
        hour.tombstones[own, THING] = np.where(loss.left(thing).hold(times[own]), NOWHERE, GONE)


def _lift(hour: HourOfRows, which: Mask, loss: _Loss) -> None:
    """A tombstone stays if a part of its row may be left, since loading that again would double it."""
    hour.tombstones = hour.tombstones[~(which & (hour.tombstones[:, THING] == GONE))]
    if not loss.left().touch(hour.number):
        hour.closed_until = None
    hour.purged = hour.closed_until is not None


def _observations_receipts(draft: Draft, loss: _Loss) -> list[Receipt]:
    """Those from the time of the loss that belong to no note."""
    receipts = [receipt for receipt in draft.store.scan("receipt") if not receipt.forgotten]
    timed = [receipt for receipt in receipts if receipt.time is not None]
    held = loss.spans.hold(np.array([receipt.time for receipt in timed], np.int64))
    found = [receipt for receipt, is_held in zip(timed, held.tolist(), strict=True) if is_held]
    notes = draft.committed().by_ids(receipt.id for receipt in found) if found else {}
    return [receipt for receipt in found if not isinstance(notes.get(receipt.id), NoteRecord)]


def purge_removed(draft: Draft) -> None:
    """Removes the ids of the draft's forgotten notes, and the declarations that only its facts used."""
    draft.forgets = True
    removed = draft.committed().nodes(sorted(draft.removed))
    for receipt in draft.records(Receipt, [n.id for n in removed if isinstance(n, NoteRecord)]).values():
        draft.discard(receipt)
    if relations := {fold(node.relation): node.relation for node in removed if isinstance(node, FactRecord)}:
        facts = draft.view(TripleIndex).facts
        for seq in facts.keys() - draft.removed:
            relations.pop(fold(facts[seq].relation), None)
        for declaration in draft.records(SingleValued, map(declaration_id, relations)).values():
            draft.discard(declaration)


def purge_earlier(draft: Draft) -> None:
    """Removes the tombstones of all that was ever forgotten, and those of its ids that are digests."""
    draft.forgets, loss = True, _Loss(draft, {})
    for record in draft.store.scan("row_receipts"):
        if record.tombstones or record.closed_until is not None:
            hour = HourOfRows.of(int(record.id), record)
            _lift(hour, np.ones(len(hour.tombstones), bool), loss)
            hour.store(draft)
    for receipt in draft.store.scan("receipt"):
        if receipt.forgotten and is_digest(receipt.id):
            draft.discard(receipt)

"""Recorded causes: what an observation names in `caused_by`, and the CAUSED_BY edges that count those."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

import numpy as np
from msgspec.structs import replace

from graphmem.core.edge_keys import RECORDED_LANE, Edge, edge_key, unpack
from graphmem.core.errors import InvalidInput
from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, Entity, Event, NoteRecord, Receipt, Step
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import obtain
from graphmem.episodic.episodes.graph_updates import involved
from graphmem.episodic.episodes.history_pages import HAS_CAUSE
from graphmem.episodic.episodes.schema import Observation
from graphmem.episodic.episodes.step_index import history_of


def record(draft: Draft, step: Step, observation: Observation) -> None:
    """Gives a new step the cause that its observation names, and lets later ones name it."""
    if observation.caused_by is not None:
        if observation.caused_by == observation.id:
            raise InvalidInput(f"observation {observation.id!r} can't be caused by itself")
        step.cause, step.cause_time = _resolved(draft, observation.caused_by, step.time)
        recount_causes(draft, [], [step])
    if observation.id is not None:
        subjects = (*step.chain, step.note, *(seen.entity for seen in step.sightings), step.place)
        note_subject(draft, observation, next((seq for seq in subjects if seq != NOWHERE), NOWHERE))


def note_subject(draft: Draft, observation: Observation, subject: int) -> None:
    """Writes into an observation's new receipt what the observation is chiefly about."""
    if observation.id is not None:
        for receipt in draft.records(Receipt, [observation.id]).values():
            draft.put(replace(receipt, subject=subject))


def cause_keys(step: Step) -> Iterator[int]:
    """Yields the key of an edge to the step's cause from each of its events, or else from its entities."""
    if step.cause != NOWHERE:
        for effect in sorted(set(step.events + step.noticed or involved(step)) - {step.cause}):
            yield edge_key(effect, EdgeType.CAUSED_BY, step.cause, RECORDED_LANE)


def recount_causes(draft: Draft, gone: Iterable[Step], new: Iterable[Step]) -> set[int]:
    """Takes some steps from the weights of recorded edges, and adds others. Returns the former's causes."""
    gone = [step for step in gone if step.cause != NOWHERE]
    amounts = Counter(key for step in new for key in cause_keys(step))
    amounts.subtract(key for step in gone for key in cause_keys(step))
    for key, amount in sorted(amounts.items()):
        effect, _, cause, _ = unpack(key)
        weight, ends = (draft.weight_at(key) or 0) + amount, draft.nodes([effect, cause]) if amount else []
        if weight <= 0:
            draft.cut(key)
        elif len(ends) == 2:
            made = max(end.created_at for end in ends)
            draft.put_edge(Edge(key, weight, made, made, properties={"origin": "recorded"}))
    return {step.cause for step in gone}


def steps_caused_by(draft: Draft, causes: Collection[int]) -> list[int]:
    """Returns the numbers of the stored steps that name one of these things as their cause."""
    history = history_of(draft)
    effects = {
        draft.thing(effect).seq
        for cause in causes
        for effect in draft.committed().neighbours(cause, EdgeType.CAUSED_BY, incoming=True)
        if draft.thing(effect)
    }
    tracks = (history.track_of(draft.thing(effect)).steps for effect in effects)
    numbers = np.unique(np.concatenate([history.all.steps[:0], *tracks]))
    steps = history.steps(numbers[history.table.has(HAS_CAUSE, numbers)])
    return [step.number for step in steps if step.cause in causes]


def _resolved(draft: Draft, name: str, time: int) -> tuple[int, int | None]:
    """Returns the node that `caused_by` means, and the time of the observation if it is one's id."""
    receipt = draft.records(Receipt, [name]).get(name)
    if receipt is None:
        kind = Entity if draft.named(name, Entity) and not draft.named(name, Event) else Event
        is_known = draft.named(name, kind)
        return (draft.one(name, kind) if is_known else obtain(draft, Event, name, time)).seq, None
    note = draft.by_id(name, NoteRecord)
    subject = next(iter(draft.nodes([receipt.subject])), note)
    if subject is None:
        # It has been forgotten, or was stored before receipts had subjects. The effect is still kept.
        return NOWHERE, None
    caused_at = note.time if note else receipt.time
    if caused_at is not None and caused_at > time:
        raise InvalidInput(f"caused_by names {name!r}, which came later, at {draft.when(caused_at)}")
    return subject.seq, caused_at

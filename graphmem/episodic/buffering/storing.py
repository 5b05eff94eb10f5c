"""Storing a buffered writer's batch. One number for each writer takes the place of a receipt for each row."""

from graphmem.core.records import WriterProgress
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.receipts import Receipts
from graphmem.episodic.buffering.schema import QueuedObservations
from graphmem.episodic.episodes.observe import is_new_observation, last_step_id, observe_one
from graphmem.episodic.episodes.schema import BatchResult
from graphmem.episodic.spatial.locating import SpatialLocator


def observe_queued(space: Space, request: QueuedObservations) -> BatchResult:
    batch, observed, frozen, stream = request.observations, 0, 0, None
    with space.writing() as draft:
        progress = draft.records(WriterProgress, [request.writer]).get(request.writer)
        applied, present = progress.number if progress else -1, draft.now
        receipts, locator = Receipts(draft, (each.id for each in batch)), SpatialLocator(draft)
        draft.look_up_ids(each.id for each in batch if each.id is not None and each.text is not None)
        for number, time, observation in zip(request.numbers, request.times, batch, strict=True):
            # Written into the observation, the time would make a resend of its id a conflict.
            draft.now = time
            if number > applied and is_new_observation(draft, receipts, observation):
                frozen += len(observe_one(draft, observation, locator).frozen)
                observed, stream = observed + 1, observation.stream
        draft.now = present
        if observed:
            draft.put(WriterProgress(id=request.writer, number=request.numbers[-1]))
        step_id = last_step_id(draft, stream) if stream == batch[-1].stream else None
    return BatchResult(observed=observed, duplicates=len(batch) - observed, frozen=frozen, step_id=step_id)

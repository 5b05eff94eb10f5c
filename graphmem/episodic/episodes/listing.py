"""Reading frames and episodes, and storing episodes that the caller built."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from graphmem.core.errors import Conflict, InvalidInput
from graphmem.core.kinds import EdgeType, NodeType
from graphmem.core.operation import ById, Nothing
from graphmem.core.records import NOWHERE, Entity, EpisodeRecord, Event, Location, Seen, Step, Stream
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import obtain
from graphmem.engine.transactions.snapshot import Snapshot, T
from graphmem.episodic.episodes import frames
from graphmem.episodic.episodes.freezing import write_episode
from graphmem.episodic.episodes.rendering import episode_result, frame_result
from graphmem.episodic.episodes.schema import (
    MAX_STATED_COUNT,
    Adjacent,
    Episode,
    Frame,
    Item,
    ListEpisodes,
    NewEpisode,
    OfStream,
)

_BLOCK = 200


def get_frame(space: Space, request: OfStream) -> Frame | None:
    with space.reading() as snapshot:
        return frame_result(snapshot, snapshot.stream(request.stream))


def get_episode(space: Space, request: ById) -> Episode | None:
    with space.reading() as snapshot:
        record = snapshot.by_id(request.id, EpisodeRecord)
        return None if record is None else episode_result(snapshot, record)


def count_episodes(space: Space, request: Nothing) -> int:
    with space.reading() as snapshot:
        return len(snapshot.index.of_type(NodeType.EPISODE))


def adjacent_episode(space: Space, request: Adjacent) -> Episode | None:
    with space.reading() as snapshot:
        seq = snapshot.require(request.id, EpisodeRecord).seq
        others = snapshot.nodes(snapshot.neighbours(seq, EdgeType.NEXT, incoming=request.side == "before"))
        return next(
            (episode_result(snapshot, other) for other in others if isinstance(other, EpisodeRecord)), None
        )


def list_episodes(space: Space, request: ListEpisodes) -> list[Episode]:
    with space.reading() as snapshot:
        since = None if request.overlap else request.since
        seqs = snapshot.in_order(NodeType.EPISODE, since, request.until, request.stream)
        if request.overlap:
            index, (low, high) = snapshot.index, snapshot.period(request.since, request.until)
            seqs = seqs[((index.starts[seqs] >= low) | (index.ends[seqs] > low)) & (low < high)]
        seqs = seqs[::-1] if request.order == "newest" else seqs
        end = None if request.limit is None else request.offset + request.limit
        if request.location is None:
            records = snapshot.scan(seqs[request.offset : end])
        else:
            records = islice(_mainly_in(snapshot, request.location, seqs), request.offset, end)
        return [episode_result(snapshot, record) for record in records]


def _mainly_in(snapshot: Snapshot, location: str, seqs: np.ndarray) -> Iterator[EpisodeRecord]:
    places = {place.seq for place in snapshot.named(location, Location)}
    touching = [
        seq for place in places for seq in snapshot.neighbours(place, EdgeType.OCCURRED_IN, incoming=True)
    ]
    candidates = seqs[np.isin(seqs, touching)].tolist()
    for first in range(0, len(candidates), _BLOCK):
        yield from (e for e in snapshot.nodes(candidates[first : first + _BLOCK]) if e.place in places)


def store_episode(space: Space, request: NewEpisode) -> Episode:
    with space.writing() as draft:
        return episode_result(draft, add_episode(draft, request))


def add_episode(draft: Draft, episode: Episode) -> EpisodeRecord:
    """It joins the graph and the timeline as one step, but counts no visit and no event."""
    stream = draft.edit_stream(episode.stream)
    step = _stated_step(draft, stream, episode)
    fields = {"boundary_reason": episode.boundary_reason, "source_acf_id": episode.source_acf_id}
    known = draft.by_ids([episode.episode_id]).get(episode.episode_id) if episode.episode_id else None
    if known is not None:
        if isinstance(known, EpisodeRecord) and _is_resend(draft, known, episode, step):
            return known
        raise Conflict(f"id {episode.episode_id!r} is taken, and only forgetting changes an episode")
    frames.number(draft, step)
    if draft.header.clock is None or step.end > draft.header.clock:
        draft.header.clock = step.end
    missing = [_thing(draft, Entity, item, step.time) for item in episode.missing]
    steps = [step, *_other_places(draft, step, episode)]
    return write_episode(draft, stream, steps, episode.episode_id, missing=missing, **fields)


def _other_places(draft: Draft, step: Step, episode: Episode) -> Iterator[Step]:
    """Each location but the main one is a step that counts no observation."""
    places = dict.fromkeys(_thing(draft, Location, item, step.time) for item in episode.locations)
    for place in (place for place in places if place != step.place):
        other = Step(
            id="", time=step.time, end=step.time, stream=step.stream, count=0, place=place, stated=True
        )
        frames.number(draft, other)
        yield other


def _is_resend(draft: Draft, known: EpisodeRecord, episode: Episode, step: Step) -> bool:
    step.id = known.steps[0].id
    same_origin = (known.boundary_reason, known.source_acf_id) == (
        episode.boundary_reason,
        episode.source_acf_id,
    )
    return (same_origin and known.steps[0] == step) or dict(episode_result(draft, known)) == dict(episode)


def _stated_step(draft: Draft, stream: Stream, episode: Episode) -> Step:
    start, end = draft.micros(episode.start_time), draft.micros(episode.end_time)
    if end < start:
        raise InvalidInput("end_time is before start_time")
    if any(item.count > MAX_STATED_COUNT for item in episode.events):
        raise InvalidInput(f"an event's count in a stored episode is at most {MAX_STATED_COUNT}")
    label = episode.location_label
    where = next((item for item in episode.locations if label in (None, item.label)), None)
    where = where or (Item(label=label) if label else None)
    place = _thing(draft, Location, where, start) if where else NOWHERE
    entities = {_thing(draft, Entity, item, start): item for item in episode.entities}
    return Step(
        id="",
        time=start,
        end=end,
        stream=stream.number,
        count=episode.step_count,
        place=place,
        sightings=[Seen(seq, start, place, item.state, count=item.count) for seq, item in entities.items()],
        events=[seq for item in episode.events for seq in [_thing(draft, Event, item, start)] * item.count],
        surprise=episode.surprise,
        properties=episode.properties or None,
        timed=True,
        stated=True,
    )


def _thing(draft: Draft, kind: type[T], item: Item, time: int) -> int:
    """A node id counts only with its label, since the episode may have come from another space."""
    known = draft.named(item.node_id, kind) if item.node_id else []
    if known and known[0].label == item.label:
        return known[0].seq
    return obtain(draft, kind, item.label, time, item.guid).seq

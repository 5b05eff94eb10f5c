"""Rewriting history: replacing or removing steps, and correcting all that followed from them."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.edge_keys import Edge, edge_key, unpack
from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, Entity, EpisodeRecord, Event, Location, Step, Stream, Thing
from graphmem.core.times import SECOND
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.removal import remove_node
from graphmem.episodic.episodes import frames
from graphmem.episodic.episodes.freezing import edges_of, pairs_of, summarise
from graphmem.episodic.episodes.recorded_causes import recount_causes
from graphmem.episodic.episodes.step_index import StepIndex, history_of
from graphmem.upkeep.recount import Recount
from graphmem.upkeep.rewriting.entity_state import Edits, rebuild_state
from graphmem.upkeep.rewriting.neighbours import neighbourhood


def steps_with(history: StepIndex, thing: Thing) -> Ints:
    """The numbers of the steps that a thing is in."""
    return np.sort(history.track_of(thing).steps)


def edited(history: StepIndex, numbers: Iterable[int], edits: Edits) -> Iterator[Step]:
    """Those steps as they will be. The stored ones are shared, so clone one to change it."""
    numbers = list(map(int, numbers))
    stored = history.steps(number for number in numbers if number not in edits)
    for number in numbers:
        if (step := edits[number] if number in edits else next(stored)) is not None:
            yield step


def things_in(step: Step) -> set[int]:
    sighted = (seq for seen in step.sightings for seq in (seen.entity, seen.place))
    return {step.place, *step.events, *step.noticed, *sighted} - {NOWHERE}


def rewrite(draft: Draft, edits: Edits) -> set[int]:
    """Once a draft, since it starts from what is committed. Returns the things that the steps held."""
    if not edits:
        return set()
    history = history_of(draft)
    draft.header.rewrites = draft.index.header.rewrites + 1
    draft.header.step_rewrites = draft.index.header.step_rewrites + 1
    draft.rewritten = edits
    old = list(history.steps(sorted(edits)))
    both = [*old, *filter(None, edits.values())]
    touched = {seq for step in both for seq in things_in(step)}
    for episode in draft.scan(sorted({history.episode(number) for number in edits} - {NOWHERE})):
        _rewrite_episode(draft, episode, edits)
    for stream in sorted({step.stream for step in old if history.episode(step.number) == NOWHERE}):
        _rewrite_frame(draft, draft.stream_name(stream), edits)
    if touched:
        streams = [draft.edit_stream(draft.stream_name(n)) for n in sorted({step.stream for step in old})]
        near, max_gap = list(history.steps(neighbourhood(history, both, streams))), _max_gap(draft)
        after = Recount(_replaced(near, edits), max_gap)
        _correct_counts(draft, Recount(near, max_gap), after)
        _correct_changes(draft, old, edits)
        _correct_streams(streams, after)
        _correct_entities(draft, history, both, edits)
        _correct_places(draft, history, touched, edits)
    return touched | recount_causes(draft, old, filter(None, edits.values()))


def _max_gap(draft: Draft) -> int:
    return round(draft.settings.max_gap_seconds * SECOND)


def _replaced(steps: list[Step], edits: Edits) -> list[Step]:
    return [new for step in steps if (new := edits.get(step.number, step)) is not None]


def _rewrite_episode(draft: Draft, episode: EpisodeRecord, edits: Edits) -> None:
    old, new = episode.steps, _replaced(episode.steps, edits)
    draft.reindexed.add(episode.seq)
    pairs = Counter(pairs_of(new))
    pairs.subtract(pairs_of(old))
    for (first, second), amount in pairs.items():
        if amount and draft.thing(first) and draft.thing(second):
            draft.count(first, EdgeType.CO_OCCURS, second, episode.start_time, amount)
    if not new:
        remove_node(draft, episode.seq)
        return
    edges = set(edges_of(old)), set(edges_of(new))
    for kind, target, _ in edges[0] - edges[1]:
        draft.cut(edge_key(episode.seq, kind, target))
    for kind, target, weight in sorted(edges[1] - edges[0]):
        draft.put_edge(
            Edge(edge_key(episode.seq, kind, target), weight, episode.created_at, episode.created_at)
        )
    summary, own = summarise(draft, new), draft.edit(episode)
    # Those that update_node set belong to no step, and stay.
    observed = {name for step in old for name in step.properties or ()}
    summary["properties"] |= {k: v for k, v in episode.properties.items() if k not in observed}
    for name, value in summary.items():
        setattr(own, name, value)


def _rewrite_frame(draft: Draft, name: str, edits: Edits) -> None:
    stream = draft.edit_stream(name)
    assert stream.frame is not None
    old, frame_id = draft.open_steps(stream), stream.frame.id
    stream.frame, stream.claims = None, {}
    for step in old:
        draft.discard(step)
    for step in _replaced(old, edits):
        frames.append(draft, stream, draft.put(step.clone()), frame_id)


def _correct_counts(draft: Draft, before: Recount, after: Recount) -> None:
    for seq in sorted(before.counts.keys() | after.counts.keys()):
        thing, change = draft.thing(seq), after.counts[seq] - before.counts[seq]
        if change and isinstance(thing, Location):
            draft.edit(thing).visit_count = max(thing.visit_count + change, 0)
        elif change and isinstance(thing, Event):
            draft.edit(thing).pattern_count = max(thing.pattern_count + change, 0)
    keys = sorted(before.weights.keys() | after.weights.keys())
    # An edge that the caller stated stays, even when no observation is left for it.
    emptied = [
        key for key in keys if 0 < (draft.weight_at(key) or 0) <= before.weights[key] - after.weights[key]
    ]
    stated = {edge.key for edge in draft.edges(emptied) if edge.stated}
    for key in keys:
        amount, micros = after.weights[key] - before.weights[key], after.micros[key] - before.micros[key]
        source, kind, target, _ = unpack(key)
        if (amount or micros) and draft.thing(source) and draft.thing(target):
            draft.count(source, kind, target, draft.now, 0 if key in stated else amount, micros)


def _correct_changes(draft: Draft, old: list[Step], edits: Edits) -> None:
    """A noticed event involves its subject once for each time that it happened."""
    amounts = Counter(event for step in edits.values() if step for event in step.noticed)
    amounts.subtract(event for step in old for event in step.noticed)
    for seq, amount in amounts.items():
        if amount and (event := draft.thing(seq)) and draft.thing(event.subject):
            draft.count(seq, EdgeType.INVOLVES, event.subject, draft.now, amount)


def _correct_streams(streams: list[Stream], after: Recount) -> None:
    for stream in streams:
        stream.place = after.visits.get((stream.number, stream.visit), NOWHERE)
        stream.last_event = after.chains.get((stream.number, stream.link), [NOWHERE])[-1]


def _correct_places(draft: Draft, history: StepIndex, touched: set[int], edits: Edits) -> None:
    in_vain = {seen.place for step in edits.values() if step for seen in step.sightings if not seen.present}
    for seq in touched:
        if isinstance(place := draft.thing(seq), Location) and place.searched:
            track = history.place(seq)
            others = any(number not in edits for number in track.steps[track.searched].tolist())
            draft.edit(place).searched = others or seq in in_vain


def _correct_entities(draft: Draft, history: StepIndex, both: list[Step], edits: Edits) -> None:
    """`both` holds the edited steps as they were, and as they will be."""
    sighted: dict[int, list[Step]] = {}
    for step in both:
        for seen in step.sightings:
            sighted.setdefault(seen.entity, []).append(step)
    for seq, steps in sorted(sighted.items()):
        if isinstance(entity := draft.thing(seq), Entity):
            rebuild_state(draft, draft.edit(entity), history, steps, edits, _max_gap(draft))

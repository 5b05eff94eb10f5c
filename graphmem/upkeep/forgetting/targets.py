"""Finds the nodes and steps that a request to forget selects."""

from dataclasses import dataclass, field

import numpy as np

from graphmem.core.kinds import NODE_CODES, EdgeType, NodeType
from graphmem.core.memory_types import MemoryType
from graphmem.core.records import NOWHERE, Entity, EpisodeRecord, FactRecord, NoteRecord, Step, Stream
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.series import remnant
from graphmem.episodic.episodes.step_index import StepIndex, history_of
from graphmem.semantic.graph.entities import entity_of
from graphmem.semantic.notes.keys import with_key
from graphmem.semantic.notes.longest_name import Naming
from graphmem.upkeep.forgetting.companions import bound_items, replaced_by
from graphmem.upkeep.forgetting.mentions import events_naming, facts_naming, holding, notes_naming
from graphmem.upkeep.schema import Forget


@dataclass
class Targets:
    steps: set[int] = field(default_factory=set)
    # Notes, facts and experiences.
    memories: set[int] = field(default_factory=set)
    # Things that leave every step that they are in.
    things: set[int] = field(default_factory=set)
    stream: Stream | None = None
    # What is left of steps whose repeats go on past the target.
    remnants: dict[int, Step] = field(default_factory=dict)
    # They go for being old, not for what they say.
    by_age: bool = False
    # They go for their own words, so none of them is rebuilt.
    by_words: bool = False
    # The request names none, and only purges what was forgotten before.
    is_absent: bool = False


def targets_of(snapshot: Snapshot, request: Forget) -> Targets:
    if request.note is not None:
        notes = [snapshot.require(request.note, NoteRecord)]
        going = replaced_by(snapshot, notes) | bound_items(snapshot, notes, spare_last=True)
        return _with_notes(Targets(memories=going), notes)
    if request.fact is not None:
        return Targets(memories={snapshot.require(request.fact, FactRecord).seq})
    if request.episode is not None:
        episode = snapshot.require(request.episode, EpisodeRecord)
        held = snapshot.neighbours(episode.seq, EdgeType.IN_EPISODE, incoming=True)
        return Targets(
            {step.number for step in episode.steps}, {seq for seq in held if not snapshot.thing(seq)}
        )
    if request.entity is not None:
        return _of_entity(snapshot, entity_of(snapshot, request.entity))
    if request.actor is not None:
        return _of_actor(snapshot, request.actor)
    if request.text is not None:
        notes, facts = holding(snapshot, request.text)
        going = replaced_by(snapshot, notes) | bound_items(snapshot, notes) | {fact.seq for fact in facts}
        return _with_notes(Targets(memories=going, by_words=True), notes)
    if request.key is not None:
        return Targets(memories=set(with_key(snapshot, request.key).tolist()))
    if request.stream is not None:
        return _of_stream(snapshot, snapshot.stream(request.stream))
    return (
        Targets(is_absent=True)
        if request.before is None
        else _before(snapshot, snapshot.micros(request.before))
    )


def _with_notes(targets: Targets, notes: list[NoteRecord]) -> Targets:
    """An observed note goes with the observation that carried it."""
    targets.memories.update(note.seq for note in notes)
    targets.steps.update(note.step for note in notes if note.step != NOWHERE)
    return targets


def _of_entity(snapshot: Snapshot, entity: Entity) -> Targets:
    facts = {
        seq
        for kind in (EdgeType.SUBJECT, EdgeType.OBJECT)
        for seq in snapshot.neighbours(entity.seq, kind, incoming=True)
        if snapshot.index.types[seq] == NODE_CODES[NodeType.FACT]
    }
    targets = Targets(
        memories=facts | facts_naming(snapshot, entity), things={entity.seq, *events_naming(snapshot, entity)}
    )
    # An instance that turned out to be this one holds some of its sightings.
    for twin in snapshot.index.things.values() if entity.detected else ():
        if isinstance(twin, Entity) and twin.became == entity.seq:
            targets.things |= {twin.seq, *events_naming(snapshot, twin)}
    notes = notes_naming(snapshot, entity)
    targets.memories |= replaced_by(snapshot, notes) | bound_items(snapshot, notes)
    return _with_notes(targets, notes)


def _of_actor(snapshot: Snapshot, actor: str) -> Targets:
    entities = [snapshot.one(actor, Entity)] if snapshot.named(actor, Entity) else []
    naming = Naming(snapshot, [actor, *(name for e in entities for name in [e.label, *e.aliases])])
    history = history_of(snapshot)
    tracks = [history.entity(entity.seq) for entity in entities]
    steps = {n for track in tracks for n in track.steps[track.details & pages.IS_ACTOR > 0].tolist()}

    def is_theirs(note: NoteRecord) -> bool:
        # A summary outlives its sources when they are pruned, and still quotes them.
        quotes = note.memory_type == MemoryType.SUMMARY and naming.is_in(note.text)
        return bool(quotes or (note.actor and naming.fold(note.actor) in naming.names))

    notes = list(filter(is_theirs, snapshot.scan(snapshot.index.of_type(NodeType.NOTE))))
    return _with_notes(Targets(steps, bound_items(snapshot, notes)), notes)


def _of_stream(snapshot: Snapshot, stream: Stream | None) -> Targets:
    if stream is None:
        return Targets()
    index, track = snapshot.index, history_of(snapshot).stream(stream.number)
    memories = index.of_type(NodeType.NOTE, NodeType.FACT, NodeType.EXPERIENCE)
    episodes = index.of_type(NodeType.EPISODE)
    held = {
        seq
        for episode in episodes[index.stream_numbers[episodes] == stream.number].tolist()
        for seq in snapshot.neighbours(episode, EdgeType.IN_EPISODE, incoming=True)
        if not snapshot.thing(seq)
    }
    held.update(seq for step in snapshot.open_steps(stream) for seq in step.attached)
    held.update(memories[index.stream_numbers[memories] == stream.number].tolist())
    return Targets(set(track.steps.tolist()), held, stream=stream)


def _before(snapshot: Snapshot, time: int) -> Targets:
    """Facts and experiences go by when they were stored: a fact about 1805 is no old memory."""
    index, history = snapshot.index, history_of(snapshot)
    notes = index.of_type(NodeType.NOTE)
    memories = set(np.extract(index.starts[notes] < time, notes).tolist())
    sessions = [stream.number for name, stream in index.streams.items() if name.startswith("session")]
    items = notes[(index.starts[notes] < time) & np.isin(index.stream_numbers[notes], sessions)]
    memories |= bound_items(snapshot, list(snapshot.scan(items)))
    others = snapshot.scan(index.of_type(NodeType.FACT, NodeType.EXPERIENCE))
    memories.update(node.seq for node in others if node.created_at < time)
    return observed_before(history, time, memories)


def observed_before(history: StepIndex, time: int, memories: set[int]) -> Targets:
    """The observations from before `time`, and those other memories."""
    going_on = history.steps(history.going_on(history.all, time))
    remnants = {step.number: rest for step in going_on if (rest := remnant(step, time))}
    steps = set(history.all.steps[: history.all.rows_before(time)].tolist())
    return Targets(steps - remnants.keys(), memories, remnants=remnants, by_age=True)

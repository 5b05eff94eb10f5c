"""Observing: one observation, from what the agent reported to a step in its stream's frame."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol, cast

from graphmem.core.errors import InvalidInput
from graphmem.core.records import NOWHERE, Entity, EpisodeRecord, Event, Location, Seen, Step, Stream
from graphmem.core.values import fold_name
from graphmem.engine.index.name_index import by_guid
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import categorise, known_seq, obtain
from graphmem.engine.transactions.receipts import Receipts
from graphmem.engine.transactions.snapshot import T
from graphmem.episodic.episodes import debounce, frames, recorded_causes
from graphmem.episodic.episodes.boundaries import cuts
from graphmem.episodic.episodes.graph_updates import learn
from graphmem.episodic.episodes.rendering import episode_result
from graphmem.episodic.episodes.schema import (
    BatchResult,
    Episode,
    Happening,
    Observation,
    Observations,
    OfStream,
    Place,
    Sighting,
    StepResult,
)
from graphmem.episodic.episodes.series import Cursor, Sensors, extend_series
from graphmem.episodic.episodes.surprise import surprise
from graphmem.episodic.episodes.units import in_own_units, learn_unit, teaches_unit
from graphmem.semantic.notes.vectors import packed_vector
from graphmem.semantic.notes.writing import write_note

# Stands for an observation that has joined a series: no surprise, no event, no note.
_A_READING = Step(id="", time=0, end=0)


@dataclass
class Observed:
    """What one observation did."""

    step: Step
    unexpected: list[int] = field(default_factory=list)
    frozen: list[EpisodeRecord] = field(default_factory=list)


class Locator(Protocol):
    """Reads one draft's poses and positions. `spatial` provides it, and the calls come in this order."""

    def takes(self, observation: Observation) -> Observation | None:
        """The observation without its detections, or None if it needs no locating."""

    def place_observer(self, stream: Stream, step: Step) -> None: ...

    def place_sighting(self, step: Step, seen: Seen) -> None:
        """For one that names no location of its own."""

    def add_detections(self, stream: Stream, step: Step) -> None: ...


def observe(
    space: Space, request: Observations, locator_of: Callable[[Draft], Locator]
) -> StepResult | BatchResult:
    batch = request.root if isinstance(request.root, list) else [request.root]
    with space.writing() as draft:
        receipts = Receipts(draft, (observation.id for observation in batch))
        new = [observation for observation in batch if is_new_observation(draft, receipts, observation)]
        draft.look_up_ids(o.id for o in new if o.id is not None and o.text is not None)
        locator = locator_of(draft)
        outcomes = [observe_one(draft, observation, locator) for observation in new]
        step_id = last_step_id(draft, new[-1].stream) if new else None
        if isinstance(request.root, list):
            frozen = sum(len(outcome.frozen) for outcome in outcomes)
            return BatchResult(
                observed=len(new), duplicates=len(batch) - len(new), frozen=frozen, step_id=step_id
            )
        return _result(draft, outcomes[0], step_id) if outcomes else _duplicate(request.root)


def freeze(space: Space, request: OfStream) -> Episode | None:
    with space.writing() as draft:
        known = draft.stream(request.stream)
        if known is None or known.frame is None:
            return None
        return episode_result(draft, end_frame(draft, request.stream, "manual"))


def end_frame(draft: Draft, name: str, reason: str) -> EpisodeRecord:
    """Makes an episode of a stream's open frame, with the reports that were still held back."""
    stream = draft.edit_stream(name)
    _accept_claims(draft, stream, None)
    return frames.freeze(draft, stream, reason)


def is_new_observation(
    draft: Draft, receipts: Receipts, observation: Observation, note_time: int | None = None
) -> bool:
    if observation.id is None:
        return True
    time = draft.now if observation.time is None else draft.micros(observation.time)
    return receipts.is_new(observation.id, observation, note_time if observation.text else time)


def observe_one(draft: Draft, observation: Observation, locator: Locator) -> Observed:
    time = draft.now if observation.time is None else draft.micros(observation.time)
    end = time if observation.end_time is None else draft.micros(observation.end_time)
    if end < time:
        raise InvalidInput(f"end_time {observation.end_time} is before time {draft.when(time)}")
    stream, observation = draft.edit_stream(observation.stream), in_own_units(draft, observation)
    if sensors := as_readings(draft, observation):
        values = [cast(float, sighting.state) for sighting in observation.entities]
        if extend_series(draft, [(Cursor(stream, sensors), time, 0, 0)], values) is None:
            recorded_causes.note_subject(draft, observation, sensors.sighted[0][0])
            return Observed(_A_READING)
    return observe_as_step(draft, stream, observation, time, end, locator)


def observe_as_step(
    draft: Draft, stream: Stream, observation: Observation, time: int, end: int, locator: Locator
) -> Observed:
    """For an observation that joins no series, and whose readings are in their sensors' units."""
    _accept_claims(draft, stream, time)
    located = locator.takes(observation)
    observation = located or observation
    sightings, scanning = debounce.believed(draft, stream, observation, time)
    stream.last_time = time
    if draft.header.clock is None or end > draft.header.clock:
        draft.header.clock = end

    step = _step(draft, stream, observation, sightings, time, end, locator if located else None)
    outcome = Observed(step)
    step.surprise, outcome.unexpected = surprise(draft, stream, step)
    learn(draft, stream, step)
    _add_note(draft, stream, step, observation)
    recorded_causes.record(draft, step, observation)
    step.idle = frames.changes_nothing(draft, stream, step)
    if observation.auto_freeze and stream.frame is not None:
        done = 0
        for position, reason in cuts(draft, stream, step):
            outcome.frozen.append(frames.freeze(draft, stream, reason, position - done))
            done = position
    frames.extend(draft, stream, step, scanning)
    return outcome


def as_readings(draft: Draft, observation: Observation) -> Sensors | None:
    """Its sensors, if their readings are all that it says, and it calls everything by a known name."""
    o = observation
    if o.events or not o.entities or type(o.entities[0].state) is not float:
        return None
    if o.text or o.actor or o.end_time or o.vector or o.properties or o.pose or o.caused_by:
        return None
    place = NOWHERE if o.location is None else known_seq(draft, Location, o.location.label, o.location.guid)
    if place is None:
        return None
    sighted = []
    for sighting in o.entities:
        sensor = _known_sensor(draft, sighting, place)
        if sensor is None or not isinstance(sighting.state, float):
            return None
        sighted.append(sensor)
    return Sensors(place, sighted)


def _known_sensor(draft: Draft, sighting: Sighting, here: int) -> tuple[int, int] | None:
    """The seqs of the entity and of its place, if the sighting teaches nothing besides its state."""
    s = sighting
    if not s.present or s.properties or (s.confidence, s.position, s.track) != (None, None, None):
        return None
    entity = known_seq(draft, Entity, s.label, s.guid)
    place = here if s.location is None else known_seq(draft, Location, s.location.label, s.location.guid)
    if entity is None or place is None or s.category not in (None, draft.thing(entity).category):
        return None
    return None if teaches_unit(draft.thing(entity), s) else (entity, place)


def _accept_claims(draft: Draft, stream: Stream, time: int | None) -> None:
    """A sensor's last word stands once it has stopped bouncing. That makes a step, but no observation."""
    if (
        stream.claims
        and stream.last_time is not None
        and (standing := debounce.standing(draft, stream, time))
    ):
        report = Observation(entities=standing)
        step = _step(draft, stream, report, standing, stream.last_time, stream.last_time)
        step.count = 0
        learn(draft, stream, step)
        frames.extend(draft, stream, step, scanning=False)


def _step(
    draft: Draft,
    stream: Stream,
    observation: Observation,
    sightings: list[Sighting],
    time: int,
    end: int,
    locator: Locator | None = None,
) -> Step:
    """The observation with every name turned into a node, which is made if it is new."""
    draft.described.clear()
    step = Step(
        id="",
        time=time,
        end=end,
        stream=stream.number,
        timed=observation.end_time is not None,
        properties=observation.properties or None,
    )
    told = observation.location is not None
    if observation.location is not None:
        step.place = _observed(draft, Location, observation.location, time).seq
    elif not (sightings and all(sighting.state is not None for sighting in sightings)):
        step.place = stream.place
        step.inherited = step.place != NOWHERE and observation.pose is None
    if locator:
        locator.place_observer(stream, step)
    seen: dict[int, Seen] = {}
    if observation.actor is not None:
        step.actor = _labelled(
            draft, obtain(draft, Entity, observation.actor, time), observation.actor, time
        ).seq
        seen[step.actor] = Seen(step.actor, time, step.place)
    for sighting in sightings:
        # A sensor's report of its state says nothing of where the sensor is.
        here = step.place if told or (sighting.state is None and sighting.present) else NOWHERE
        believed = _seen(draft, sighting, here, time)
        step.inherited &= sighting.location is None or believed.place != step.place
        # Naming an entity again, and no more, takes nothing from what was said of it.
        if believed.entity not in seen or believed != Seen(believed.entity, time, here):
            seen[believed.entity] = believed
            if locator and sighting.location is None:
                locator.place_sighting(step, believed)
    step.sightings = list(seen.values())
    step.events = [_event(draft, event, time).seq for event in observation.events]
    if locator:
        locator.add_detections(stream, step)
    return step


def _observed(draft: Draft, kind: type[T], named: Place | Sighting, time: int) -> T:
    """As `obtain`, and notes when observations gave the names, so that they can be forgotten with them."""
    if named.guid is None:
        return _labelled(draft, obtain(draft, kind, named.label, time), named.label, time)
    known, newest = draft.lookup(by_guid(named.guid), kind), draft.header.next_seq
    is_nameless = bool(known) and known[0].label == known[0].guid
    thing = _given(draft, obtain(draft, kind, named.label, time, named.guid), "guid", time, not known)
    if (is_nameless or thing.seq == newest) and thing.label != thing.guid:
        return _given(draft, thing, "label", time, is_new=True)
    return _labelled(draft, thing, named.label, time)


def _labelled(draft: Draft, thing: T, label: str | None, time: int) -> T:
    is_again = "label" in thing.given_during and fold_name(label or "") == fold_name(thing.label)
    return _given(draft, thing, "label", time, is_new=False) if is_again else thing


def _event(draft: Draft, happening: Happening, time: int) -> Event:
    newest = draft.header.next_seq
    event = obtain(draft, Event, happening.label, time, event_type=happening.event_type)
    if happening.event_type == "event" or happening.event_type != event.event_type:
        return event
    return _given(draft, event, "event_type", time, event.seq == newest)


def _given(draft: Draft, thing: T, name: str, time: int, is_new: bool) -> T:
    if is_new:
        # So the observation is no mere repeat, and can be forgotten by itself.
        draft.described.add(thing.seq)
    elif name not in thing.given_during:
        return thing
    first, last = thing.given_during.get(name, (time, time))
    thing = draft.edit(thing)
    thing.given_during[name] = min(first, time), max(last, time)
    return thing


def _seen(draft: Draft, sighting: Sighting, here: int, time: int) -> Seen:
    if sighting.location is not None:
        here = _observed(draft, Location, sighting.location, time).seq
    entity = _observed(draft, Entity, sighting, time)
    if sighting.category is not None:
        categorise(draft, entity, sighting.category, time)
    learn_unit(draft, draft.thing(entity.seq), sighting)
    state = debounce.known_state(sighting)
    return Seen(
        entity.seq,
        time,
        here,
        state,
        sighting.present,
        confidence=sighting.confidence,
        position=sighting.position,
        properties=sighting.properties or None,
        gap=state is None and sighting.state is not None,
    )


def _add_note(draft: Draft, stream: Stream, step: Step, observation: Observation) -> None:
    vector = packed_vector(draft, observation.vector, observation.embedder)
    if observation.text is None:
        step.vector = vector
        return
    note = write_note(
        draft,
        observation.text,
        id=observation.id,
        time=step.time,
        stream=stream,
        about=[seen.entity for seen in step.sightings],
        actor=observation.actor,
        step=frames.number(draft, step),
        surprise=step.surprise,
        vector=vector,
        properties=observation.properties or {},
    )
    step.note, step.note_id, note.pose = note.seq, note.id, step.pose


def last_step_id(draft: Draft, stream: str) -> str:
    """Of the stream's last step. Its time finds its episode once it is frozen."""
    frame = draft.edit_stream(stream).frame
    assert frame is not None
    return f"{frame.steps[-1]}@{draft.step(frame.steps[-1]).time}"


def _result(draft: Draft, outcome: Observed, step_id: str | None) -> StepResult:
    step = outcome.step
    return StepResult(
        frozen=episode_result(draft, outcome.frozen[-1]) if outcome.frozen else None,
        surprise=step.surprise,
        unexpected=[draft.thing(seq).label for seq in outcome.unexpected],
        events=[draft.thing(seq).label for seq in step.noticed],
        note_id=step.note_id,
        duplicate=False,
        step_id=step_id,
    )


def _duplicate(observation: Observation) -> StepResult:
    note_id = None if observation.text is None else observation.id
    return StepResult(frozen=None, surprise=0.0, unexpected=[], events=[], note_id=note_id, duplicate=True)

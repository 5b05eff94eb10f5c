"""How things stand at one moment: where an entity is, its state, and what a place holds."""

from graphmem.core.records import Entity
from graphmem.episodic.history import intervals
from graphmem.episodic.history.schema import Span
from graphmem.episodic.history.states import reports_of, state_at
from graphmem.episodic.history.stays import Stays
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor import wording
from graphmem.retrieval.questions.executor.scene import Result, Scene
from graphmem.retrieval.questions.executor.wording import shown
from graphmem.retrieval.questions.schema import Query


def whereabouts(scene: Scene, query: Query) -> Result:
    """Where each of the entities was at `query.at`."""
    at, entities = min(scene.period(query)[0], scene.known_until - 1), scene.named(query.entities, Entity)
    found = [result for entity in entities if (result := place_of(scene, entity, at))]
    if not found:
        if not any((scene.history.entity(entity.seq).places >= 0).any() for entity in entities):
            raise Declined(f"{wording.listed(query.entities)} has never been observed in a place")
        return Result([], f"{wording.listed(query.entities)} had not been seen anywhere by {shown(query.at)}")
    places = list(dict.fromkeys(result.value for result in found if result.value))
    text = wording.listed([result.text for result in found])
    return Result(places[0] if len(places) == 1 else places, text, [s for r in found for s in r.evidence])


def place_of(scene: Scene, entity: Entity, at: int) -> Result | None:
    """Its value is None if the entity has since been missed there."""
    stays = Stays(scene.history, entity, at, scene.selection().sightings(entity)).latest(scene.snapshot, 1)
    if not stays:
        return None
    stay, then = stays[0], "" if at >= scene.now else f" on {shown(scene.snapshot.when(at))}"
    span = Span(
        label=stay.location,
        kind="stay",
        entity=entity.label,
        location=stay.location,
        value=None,
        start=stay.since,
        end=stay.until,
        seconds=((stay.until or stay.last_seen) - stay.since).total_seconds(),
    )
    if stay.until is not None:
        said = (
            f"{entity.label} was missing{then}: it was found gone from {stay.location} on {shown(stay.until)}"
        )
        return Result(None, said, [span])
    said = f"{entity.label} {'was' if then else 'is'} in {stay.location}{then}"
    return Result(stay.location, f"{said} (last seen there on {shown(stay.last_seen)})", [span])


def state_of(scene: Scene, entity: Entity, at: int) -> Result | None:
    """The last state or reading that it had reported by then."""
    state = state_at(scene.history, entity.seq, at)
    # A state is the whole space's, so a stream has it only if it made every report.
    if state is None or len(scene.selection().sightings(entity)) < len(scene.history.entity(entity.seq)):
        return None
    if isinstance(state, str):
        times = reports_of(scene.history, entity.seq, scene.history.entity(entity.seq)).times
    else:
        times = intervals.reading_spans(scene.selection(at, at + 1), entity).starts
    told = times[times <= at][-1:].tolist()
    when = "".join(f" (reported on {shown(scene.snapshot.when(time))})" for time in told)
    return Result(state, f"{entity.label} {'is' if at >= scene.now else 'was'} {shown(state)}{when}")

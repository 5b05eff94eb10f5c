"""Keeps all of one sensor's readings in one unit: the first that it was given."""

from graphmem.core.errors import InvalidInput
from graphmem.core.records import Entity
from graphmem.core.units import converted, measured, spelt, split_name
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import find
from graphmem.episodic.episodes.schema import Observation, Sighting


def unit_of(entity: Entity) -> str | None:
    """Returns the unit of an entity's readings: the one that it was given, or the one in its label."""
    return entity.unit or split_name(entity.label)[1]


def in_own_units(draft: Draft, observation: Observation) -> Observation:
    """Returns the observation with each reading as a number in its sensor's unit."""
    if not any(
        s.unit or (type(s.state) is str and s.state[0] in "+-.0123456789") for s in observation.entities
    ):
        return observation
    return observation.model_copy(update={"entities": [_in_own_unit(draft, s) for s in observation.entities]})


def learn_unit(draft: Draft, entity: Entity, sighting: Sighting) -> None:
    """Gives the entity a reading's unit if it has none yet, and the latest state class."""
    if isinstance(sighting.state, float) and teaches_unit(entity, sighting):
        entity = draft.edit(entity)
        entity.unit, entity.state_class = (
            entity.unit or sighting.unit,
            sighting.state_class or entity.state_class,
        )


def teaches_unit(entity: Entity, sighting: Sighting) -> bool:
    """True if the sighting gives a unit or a state class other than the entity's."""
    return sighting.unit not in (None, entity.unit) or sighting.state_class not in (None, entity.state_class)


def _in_own_unit(draft: Draft, sighting: Sighting) -> Sighting:
    value, unit = sighting.state, sighting.unit and spelt(sighting.unit)
    if isinstance(value, str) and not sighting.text_state:
        value, unit = measured(value) or (value, unit)
    if not isinstance(value, float) or not unit or sighting.is_detection:
        return sighting
    entity = find(draft, Entity, sighting.label, sighting.guid)
    wanted = (unit_of(entity) if entity else split_name(sighting.label or "")[1]) or unit
    try:
        return sighting.model_copy(update={"state": converted(value, unit, wanted), "unit": wanted})
    except InvalidInput as error:
        name = sighting.label or sighting.guid
        raise InvalidInput(f"the readings of {name!r} are in {wanted}, and {error}") from None

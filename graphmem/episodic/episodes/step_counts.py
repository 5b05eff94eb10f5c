"""Counts of the places, entities and events in a run of steps, and its main place and properties."""

from collections.abc import Iterable
from typing import Any

from graphmem.core.records import NOWHERE, Step


def places_in(steps: Iterable[Step]) -> dict[int, int]:
    """How many steps were made in each place, or saw something there."""
    places: dict[int, int] = {}
    for step in steps:
        counted = [step.place]
        for seen in step.sightings:
            if seen.present and seen.place not in counted:
                counted.append(seen.place)
        for place in counted:
            places[place] = places.get(place, 0) + 1
    places.pop(NOWHERE, None)
    return places


def entities_in(steps: Iterable[Step]) -> dict[int, int]:
    """Repeats that changed nothing don't count, so a camera's frame rate doesn't show."""
    entities: dict[int, int] = {}
    for step in steps:
        for seen in step.sightings:
            if seen.present:
                entities[seen.entity] = entities.get(seen.entity, 0) + (seen.count if step.stated else 1)
    return entities


def events_in(steps: Iterable[Step]) -> dict[int, int]:
    events: dict[int, int] = {}
    for step in steps:
        if step.events or step.noticed:
            for event in step.events + step.noticed:
                events[event] = events.get(event, 0) + 1
    return events


def main_place(steps: Iterable[Step]) -> int:
    """Where most observations were made; of equals, the first."""
    counts: dict[int, int] = {}
    for step in steps:
        if step.place != NOWHERE:
            counts[step.place] = counts.get(step.place, 0) + step.count
    return max(counts, key=counts.__getitem__, default=NOWHERE)


def properties_in(steps: Iterable[Step]) -> dict[str, Any]:
    return {name: value for step in steps if step.properties for name, value in step.properties.items()}

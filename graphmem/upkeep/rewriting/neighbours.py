"""The few steps that a recount needs in order to tell what editing some steps changes.

A count joins a step only to its neighbours: the visits and the events just before and after it, and its
entities' previous and next sightings. The difference between two recounts of those is the difference
between two recounts of the whole space.
"""

from collections import defaultdict

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.records import NOWHERE, Step, Stream
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.step_index import StepIndex


def neighbourhood(history: StepIndex, steps: list[Step], streams: list[Stream]) -> Ints:
    """The sorted numbers of `steps` and of their neighbours.

    `streams` are theirs, whose ends are needed too.
    """
    table = history.table
    numbers = np.unique([step.number for step in steps])
    stays = table.has(pages.EXISTS) & ~table.has(pages.STATED)
    stays[numbers] = False
    found = [numbers]
    for stream in streams:
        own = [step for step in steps if step.stream == stream.number]
        others = np.flatnonzero(stays & (table[pages.STREAM] == stream.number))
        placed, chained = (
            others[table[pages.PLACE][others] != NOWHERE],
            others[table.has(pages.HAS_CHAIN, others)],
        )
        found.append(
            _one_of_each(placed, table[pages.VISIT][placed], [step.visit for step in own], stream.visit)
        )
        found.append(
            _one_of_each(chained, table[pages.LINK][chained], [step.link for step in own], stream.link)
        )
    sighted = defaultdict(list)
    for step in steps:
        for seen in step.sightings:
            if seen.place != NOWHERE:
                sighted[seen.entity].append(step.number)
    for entity, edited in sighted.items():
        found += _around_sightings(history, entity, np.array(edited), stays)
    return np.unique(np.concatenate(found))


def _one_of_each(steps: Ints, positions: Ints, edited: list[int], latest: int) -> Ints:
    """A step of each visit, or link, that is edited, next to an edited one, or the stream's latest."""
    wanted = np.isin(positions, [latest, *{at + shift for at in edited for shift in (-1, 0, 1)}])
    return steps[wanted][np.unique(positions[wanted], return_index=True)[1]]


def _around_sightings(history: StepIndex, entity: int, edited: Ints, stays: Mask) -> list[Ints]:
    table, track = history.table, history.entity(entity)
    track = track.taking(stays[track.steps] & (track.places != NOWHERE))
    track = track.taking(track.steps.argsort(kind="stable"))
    present = track.places >= 0
    # Time spent runs from one sighting in a place to the next, or to an absence between them.
    stretches = present.cumsum()
    touched = np.append(0, stretches)[track.steps.searchsorted(edited)]
    near = np.isin(stretches, touched) | (present & np.isin(stretches, touched + 1))
    # An entity counts once for each visit and place, so one more sighting of each shows whether it still
    # does.
    visits = table[pages.STREAM][track.steps] << 32 | table[pages.VISIT][track.steps]
    same = np.flatnonzero(
        present & np.isin(visits, table[pages.STREAM][edited] << 32 | table[pages.VISIT][edited])
    )
    firsts = np.unique(np.stack([visits[same], track.places[same]]), axis=1, return_index=True)[1]
    return [track.steps[near], track.steps[same[firsts]]]

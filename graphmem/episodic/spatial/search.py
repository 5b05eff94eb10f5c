"""Object search: ranks the places in which a thing may be.

A thing is still where it was last seen, with a chance that falls as fast as it has left that place before.
Otherwise it is where it usually is at this time of day, or where things like it are. A look in vain since it
was last seen lowers a place, until the thing has had time to come back.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from graphmem.core.arrays import Floats
from graphmem.core.geometry import is_on_map, separation
from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, Entity, Location
from graphmem.core.time_of_day import same_hour
from graphmem.core.times import DAY, HOUR
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.identity import parts_of
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.history_pages import POSITIONED, absent_from
from graphmem.episodic.episodes.step_index import history_of
from graphmem.episodic.history.name_resolution import of_category
from graphmem.episodic.history.stays import Stays
from graphmem.episodic.spatial.likeness import Affinity, affinities
from graphmem.episodic.spatial.schema import Basis, Lead, Search

# Before anything is known of a thing, it is taken to stay this long in one place.
FIRST_STAY = DAY
# A sighting counts for this much at any time of day, and for up to 1 more within about an hour of its own.
ANY_HOUR, HOUR_SHARPNESS = 0.1, 16
# It counts this many times if the thing came there from where it was last seen.
SAME_ORIGIN = 3
# What things like it say weighs as much as this many sightings, and goes with this power of their likeness.
LIKENESS_WEIGHT, LIKENESS_POWER = 0.05, 4
# The share of that which goes to all places alike, so that none is ruled out.
ANYWHERE = 0.2
# What a place keeps of its chance just after a look in vain.
OVERLOOKED = 1e-6
# In metres: what looking through a place costs, and the way between two places that have no positions.
LOOK, HOP = 10.0, 5.0
# A category stands for this many of its things, the most recently seen.
MAX_MEMBERS = 64


class _Belief(NamedTuple):
    """Where one entity may be. `chances` go by the rows of the places, and add up to 1."""

    chances: Floats
    stays: Stays
    # The time of the latest look in vain since it was last seen, by place.
    missed: dict[int, int]


def search(space: Space, request: Search) -> list[Lead]:
    with space.reading() as snapshot:
        at = None if request.at is None else snapshot.micros(request.at)
        return likely_places(
            snapshot, request.name, at, start=request.start, embedded=request.likeness, limit=request.limit
        )


def likely_places(
    snapshot: Snapshot,
    name: str,
    at: int | None = None,
    *,
    start: str | list[float] | None = None,
    embedded: Mapping[str, float] | None = None,
    limit: int | None = None,
) -> list[Lead]:
    """The places in which to look for an entity, a category or something never seen, best first.

    Only what was observed up to `at` counts, which by default is the latest observation. A lead whose `basis`
    is "none" is no evidence: every place is listed, so that a search can go on.
    """
    at = (snapshot.header.clock or 0) if at is None else at
    places: list[Location] = snapshot.nodes(snapshot.index.of_type("location").tolist())
    own = _meant(snapshot, name)
    # A discovered place that has lost all its ground to others is nowhere to go, unless the thing lay there.
    lay = {entity.place for entity in own}
    places = [p for p in places if p.position is not None or not p.discovered or p.stated or p.seq in lay]
    costs = 1.0 if start is None else LOOK + _ways(snapshot, places, start)
    if not places:
        return []
    alike = affinities(snapshot, name, own, at, embedded or {})
    fits = np.array([alike[place.seq].fit if place.seq in alike else 0.0 for place in places])
    prior = fits**LIKENESS_POWER
    prior += ANYWHERE / (1 - ANYWHERE) * (prior.mean() or 1.0)
    prior /= prior.sum()
    beliefs = [_belief(snapshot, entity, places, prior, at) for entity in own]
    # Where one of a category is believed to be, those that are lost don't matter.
    beliefs = [belief for belief in beliefs if belief.stays.place != NOWHERE] or beliefs
    chances = np.mean([belief.chances for belief in beliefs], axis=0) if beliefs else prior
    leads = []
    for row in np.argsort(-chances / costs, kind="stable")[:limit].tolist():
        place = places[row]
        best = max(beliefs, key=lambda belief: belief.chances[row], default=None)
        basis, reason = _reason(snapshot, place.seq, best, alike.get(place.seq))
        leads.append(
            Lead(
                label=place.label,
                node_id=place.id,
                probability=chances.item(row),
                basis=basis,
                reason=reason,
                position=(best and _last_position(best.stays, place.seq)) or place.position,
            )
        )
    return leads


def _meant(snapshot: Snapshot, name: str) -> list[Entity]:
    found = snapshot.named(name, Entity) or of_category(snapshot, name)
    found = [entity for entity in found if entity.became == NOWHERE]
    return sorted(found, key=lambda entity: -(entity.seen_at or 0))[:MAX_MEMBERS]


def _belief(snapshot: Snapshot, entity: Entity, places: list[Location], prior: Floats, at: int) -> _Belief:
    stays, seqs = Stays(history_of(snapshot), entity, at), np.array([place.seq for place in places])
    seen = np.flatnonzero(np.isin(stays.places, seqs))
    usual, typical_stay = LIKENESS_WEIGHT * prior, float(FIRST_STAY)
    if len(seen):
        weights = ANY_HOUR + same_hour(stays.times[seen], at, snapshot.zone, HOUR_SHARPNESS)
        # Where it went from its last place before is where it is likely to have gone again.
        path = stays.places[seen]
        weights[1:][(path[:-1] == path[-1]) & (path[1:] != path[-1])] *= SAME_ORIGIN
        usual += np.bincount(seqs.searchsorted(stays.places[seen]), weights, len(seqs))
        typical_stay = (stays.untils[-1] - stays.times[0] + FIRST_STAY) / len(stays.starts)
    elif not len(stays.track):
        stated = snapshot.neighbours(entity.seq, EdgeType.TYPICAL_IN)
        usual += [stated.get(place.seq, 0.0) for place in places]
    chances = usual / usual.sum()
    if stays.place in seqs:
        still_there = np.exp(-(at - stays.untils[-1]) / _stay_in(stays, stays.place))
        chances = still_there * (seqs == stays.place) + (1 - still_there) * chances
    missed = _misses(snapshot, stays)
    for place, time in missed.items():
        chances[seqs == place] *= 1 - (1 - OVERLOOKED) * np.exp(
            -(((at - time) / max(typical_stay, HOUR)) ** 2)
        )
    return _Belief(chances / chances.sum(), stays, missed)


def _stay_in(stays: Stays, place: int) -> float:
    """How long it stays in a place, in microseconds: the time that it was seen there, for each departure."""
    ends = np.append(stays.starts[1:], len(stays.times)) - 1
    lengths = (stays.untils[ends] - stays.times[stays.starts])[stays.run_places == place]
    return float(lengths.sum() + FIRST_STAY / len(lengths)) / len(lengths)


def _misses(snapshot: Snapshot, stays: Stays) -> dict[int, int]:
    """By place and its parts, the time of the latest look in vain since the thing was last seen."""
    track = stays.track.taking(slice(stays.track.rows_before(stays.at + 1)))
    track = track.taking(np.lexsort((track.steps, np.minimum(track.untils, stays.at))))
    seen = np.flatnonzero(track.places >= 0)
    track = track.taking(slice(seen.item(-1) + 1 if len(seen) else 0, None))
    latest = dict(zip(map(absent_from, track.places.tolist()), track.untils.tolist(), strict=True))
    return {
        part: min(time, stays.at)
        for seq, time in sorted(latest.items(), key=lambda pair: pair[1])
        if (place := snapshot.thing(seq))
        for part in parts_of(snapshot, [place])
    }


def _reason(
    snapshot: Snapshot, place: int, belief: _Belief | None, alike: Affinity | None
) -> tuple[Basis, str]:
    def when(time: int) -> str:
        return snapshot.when(time).isoformat(" ", "minutes")[:16]

    if belief is not None:
        stays, label = belief.stays, belief.stays.entity.label
        if place in belief.missed:
            return "missed", f"{label} was not there at {when(belief.missed[place])}"
        if place == stays.place:
            return "last_seen", f"{label} was last seen there, at {when(stays.untils.item(-1))}"
        if count := int((stays.run_places == place).sum()):
            return "usual", f"{label} was there in {count} of {(stays.run_places >= 0).sum()} stays"
        if not len(stays.track) and snapshot.weight(stays.entity.seq, EdgeType.TYPICAL_IN, place):
            return "usual", f"{label} is said to belong there"
    return (
        ("alike", f"{alike.label}, which is like it, was there")
        if alike
        else ("none", "nothing points there")
    )


def _last_position(stays: Stays, place: int) -> list[float] | None:
    track = stays.track.taking(slice(stays.track.rows_before(stays.at + 1)))
    for step in track.steps[(track.places == place) & (track.details & POSITIONED > 0)][-1:].tolist():
        position = stays.history.sighting(step, stays.entity.seq).position
        return position if position and is_on_map(position) else None
    return None


def _ways(snapshot: Snapshot, places: list[Location], start: str | list[float]) -> Floats:
    """The metres to each place, from middle to middle along LEADS_TO, and in a straight line without that."""
    import networkx as nx

    from graphmem.episodic.spatial.map import Ground

    def length(a: list[float] | None, b: list[float] | None, otherwise: float) -> float:
        return separation(a, b) if a and b else otherwise

    origin = (
        snapshot.one(start, Location).seq if isinstance(start, str) else snapshot.view(Ground).place_at(start)
    )
    point = snapshot.thing(origin).position if isinstance(start, str) else start
    middles = {place.seq: place.position for place in places} | {origin: point}
    graph: nx.Graph[int] = nx.Graph()
    graph.add_node(origin)
    for place in places:
        for kind, otherwise in ((EdgeType.LEADS_TO, HOP), (EdgeType.PART_OF, 0.0)):
            for other in snapshot.neighbours(place.seq, kind).keys() & middles.keys():
                graph.add_edge(place.seq, other, weight=length(place.position, middles[other], otherwise))
    reached = nx.single_source_dijkstra_path_length(graph, origin)
    beyond = max(reached.values()) + HOP
    return np.array([reached.get(place.seq, length(point, place.position, beyond)) for place in places])

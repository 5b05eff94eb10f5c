"""Matches Home Assistant's entities with a space's, across renamings, and stores what its registries say.

An entity's guid is the first entity id under which it came, because the ids of its rows are digests of that.
Its property `homeassistant` holds its id in the registry, its name there, and all its entity ids.
"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from graphmem.core.edge_keys import edge_key
from graphmem.core.kinds import EdgeType
from graphmem.core.records import Entity, Location, Thing
from graphmem.core.values import MAX_ID, fold
from graphmem.engine.index.name_index import by_guid
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import create, set_aliases
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.schema import reading_of
from graphmem.episodic.episodes.step_index import history_of
from graphmem.episodic.episodes.tracks import Sightings
from graphmem.episodic.episodes.units import unit_of
from graphmem.episodic.history.states import state_at
from graphmem.exchange.ingest.formats.homeassistant import STREAM, SUMMARY_STREAM
from graphmem.exchange.ingest.schema import Area, Home, Member, Recognised, Stored

MARK = "homeassistant"
_ENTITY_ID = re.compile(r"[a-z_]+\.\w+")


def recognise_home(space: Space, home: Home) -> Recognised:
    with space.reading() as snapshot:
        residents = _residents(snapshot)
        matched = _matched(snapshot, residents, home.members)
        members = {
            entity_id: Stored(guid=guid) if entity is None else _stored(snapshot, entity, guid)
            for entity_id, (entity, guid) in matched.items()
        }
        claimed = {entity.seq for entity, _ in matched.values() if entity}
        absent = {_ids(e)[-1]: _stored(snapshot, e, e.guid or "") for e in residents if e.seq not in claimed}
        return Recognised(members=members, absent={k: v for k, v in absent.items() if not v.is_removed})


def describe_home(space: Space, home: Home) -> None:
    """Changes only what differs, so that it can be sent after every change of a registry."""
    with space.writing() as draft:
        residents = _residents(draft)
        matched = _matched(draft, residents, home.members)
        shares = Counter(entity.seq for entity, _ in matched.values() if entity)
        names = {fold(member.label) for member in home.members if member.label}
        holders = {_mark(entity).get("registry_id"): entity for entity in residents}
        for member in home.members:
            entity = matched.get(member.entity_id, (None, ""))[0]
            # Of entities that were merged, the one that has the guid speaks for all.
            if entity is None or (shares[entity.seq] > 1 and not _speaks_for(member, entity)):
                continue
            _describe(draft, entity, member, names)
            if member.registry_id and (earlier := holders.get(member.registry_id, entity)).seq != entity.seq:
                _set(draft, earlier, MARK, _mark(draft.thing(earlier.seq)) | {"registry_id": None})
        _describe_areas(draft, home.areas)
        for zone in home.zones:
            _location(draft, zone)


def _residents(snapshot: Snapshot) -> list[Entity]:
    """Returns the entities that came from Home Assistant."""
    return [
        entity
        for entity in snapshot.index.things.values()
        if isinstance(entity, Entity)
        and _ENTITY_ID.fullmatch(entity.guid or "")
        and (_mark(entity) or len(_sightings(snapshot, entity, STREAM)))
    ]


def _matched(
    snapshot: Snapshot, residents: list[Entity], members: list[Member]
) -> dict[str, tuple[Entity | None, str]]:
    """Returns, by entity id, the stored entity that each member is, and the guid for its rows."""
    listed = {member.registry_id: member.entity_id for member in members if member.registry_id}
    registered = {key: entity for entity in residents if (key := _mark(entity).get("registry_id")) in listed}
    renamed = {entity.seq for key, entity in registered.items() if listed[key] != _ids(entity)[-1]}
    holders = {_ids(entity)[-1]: entity for entity in residents if entity.seq not in renamed}
    found: dict[str, tuple[Entity | None, str]] = {}
    for member in members:
        # As in Home Assistant, what takes the id of a removed entity continues its history.
        if entity := holders.get(member.entity_id) or registered.get(member.registry_id):
            found[member.entity_id] = entity, entity.guid or member.entity_id
    claimed = {entity.seq for entity, _ in found.values() if entity}
    for member in members:
        if member.entity_id not in found and (entity := _by_guid(snapshot, member.entity_id)):
            guid = (entity.guid if member.entity_id in _ids(entity) else None) or member.entity_id
            if member.registry_id and entity.seq in claimed and member.entity_id in _ids(entity):
                # A newcomer has taken the id that a renamed entity gave up.
                guid = f"{member.entity_id[: MAX_ID - 7]}_{fold(member.registry_id)[-6:]}"
                entity = _by_guid(snapshot, guid)
            found[member.entity_id] = entity, guid
    claimed = {entity.seq for entity, _ in found.values() if entity}
    left = [entity for entity in residents if entity.seq not in claimed]
    for member in members:
        if member.entity_id not in found:
            twins = [entity for entity in left if _has_history(snapshot, entity, member)]
            if len(twins) == 1:
                found[member.entity_id] = twins[0], twins[0].guid or member.entity_id
                left.remove(twins[0])
    return found


def _has_history(snapshot: Snapshot, entity: Entity, member: Member) -> bool:
    """True if the entity holds the member's earliest states. The recorder moves those to a new entity id."""
    if _ids(entity)[-1].partition(".")[0] != member.entity_id.partition(".")[0]:
        return False
    history, track = history_of(snapshot), _sightings(snapshot, entity, STREAM)
    samples = [s for s in member.samples if len(track) and track.times[0] <= s.time <= track.untils.max()]
    names = set(map(fold, [entity.label, *entity.aliases]))
    return bool(samples) and all(
        (fold(sample.label) in names if sample.label else len(samples) > 1)
        and state_at(history, entity.seq, sample.time) == reading_of(sample.state)
        for sample in samples
    )


def _stored(snapshot: Snapshot, entity: Entity, guid: str) -> Stored:
    states, summaries = (_sightings(snapshot, entity, stream) for stream in (STREAM, SUMMARY_STREAM))
    found = Stored(guid=guid, unit=unit_of(entity))
    found.is_removed = bool((history_of(snapshot).entity(entity.seq).details[-1:] & pages.ABSENT).any())
    if len(states):
        found.first, found.last = states.times.item(0), int(states.untils.max())
        summaries = summaries.taking(summaries.untils < found.first)
    found.summarised = int(summaries.untils.max()) if len(summaries) else None
    return found


def _sightings(snapshot: Snapshot, entity: Entity, stream: str) -> Sightings:
    history, known = history_of(snapshot), snapshot.stream(stream)
    track = history.entity(entity.seq)
    return track.taking(np.isin(history.table[pages.STREAM][track.steps], [known.number] if known else []))


def _speaks_for(member: Member, entity: Entity) -> bool:
    key = _mark(entity).get("registry_id")
    return member.registry_id == key if key else member.entity_id == _ids(entity)[-1]


def _describe(draft: Draft, entity: Entity, member: Member, names: set[str]) -> None:
    """A label follows the entity's name when that changes, and otherwise stays as its owner has made it."""
    mark = _mark(entity)
    if member.label and member.label not in (mark.get("name"), entity.label):
        known = [name for name in (entity.label, *entity.aliases) if name != entity.guid]
        if "name" in mark or not known or fold(member.label) in map(fold, known):
            _rename(draft, entity, member.label, [name for name in known if fold(name) not in names])
    if _by_guid(draft, member.entity_id) is None:
        entity = draft.edit(draft.thing(entity.seq))
        entity.former_guids.append(member.entity_id)
        draft.renamed(entity)
    ids = [*(each for each in _ids(entity) if each != member.entity_id), member.entity_id]
    told = {"name": member.label, "registry_id": member.registry_id, "ids": ids}
    _set(draft, entity, MARK, mark | {key: value for key, value in told.items() if value})
    if member.registry_id:
        _set(draft, entity, "device", member.device)


def _describe_areas(draft: Draft, areas: list[Area]) -> None:
    """An area is a location once an entity is in it, and is PART_OF its floor."""
    places = (thing for thing in draft.index.things.values() if isinstance(thing, Location))
    marked = {_mark(place).get("area_id"): place for place in places}
    for area in areas:
        place = next(iter(draft.labelled(area.name, Location)), None)
        if place is None and area.area_id in marked:
            place = _rename(draft, marked[area.area_id], area.name, [])
        if place is None:
            continue
        earlier = _mark(place).get("floor")
        if earlier != area.floor:
            for floor in draft.labelled(earlier, Location) if isinstance(earlier, str) else ():
                draft.cut(edge_key(place.seq, EdgeType.PART_OF, floor.seq))
            if area.floor and (floor := _location(draft, area.floor)).seq != place.seq:
                draft.link(place.seq, EdgeType.PART_OF, floor.seq, draft.now)
        _set(draft, place, MARK, {"area_id": area.area_id, "floor": area.floor})


def _location(draft: Draft, name: str) -> Location:
    known = draft.labelled(name, Location)
    return known[0] if known else create(draft, Location, name, draft.now, stated=True)


def _rename(draft: Draft, thing: Any, label: str, aliases: Iterable[str]) -> Any:
    thing = draft.edit(draft.thing(thing.seq), draft.now)
    thing.label = label
    thing.given_during.pop("label", None)
    set_aliases(thing, list(aliases))
    draft.renamed(thing)
    return thing


def _set(draft: Draft, thing: Thing, name: str, value: object) -> None:
    """Sets a property, or removes it for None."""
    if draft.thing(thing.seq).properties.get(name) != value:
        properties = draft.edit(draft.thing(thing.seq)).properties
        properties[name] = value
        if value is None:
            del properties[name]


def _by_guid(snapshot: Snapshot, guid: str) -> Entity | None:
    return next(iter(snapshot.lookup(by_guid(guid), Entity)), None)


def _mark(thing: Thing) -> dict[str, Any]:
    mark = thing.properties.get(MARK)
    return mark if isinstance(mark, dict) else {}


def _ids(entity: Entity) -> list[str]:
    """Returns the entity ids that it has had, with the present one last."""
    return _mark(entity).get("ids") or [entity.guid or ""]

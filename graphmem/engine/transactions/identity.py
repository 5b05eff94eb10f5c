"""Entity resolution: finds a thing by its guid if one is given, else by its folded label, or makes it."""

from typing import Any
from zlib import crc32

from graphmem.core.kinds import EdgeType
from graphmem.core.records import Concept, Entity, Event, Thing
from graphmem.core.values import fold, fold_name
from graphmem.engine.index.name_index import by_guid, without_guid
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.snapshot import Snapshot, T, ambiguous


def find(snapshot: Snapshot, kind: type[T], label: str | None, guid: str | None = None) -> T | None:
    if guid is not None and (known := snapshot.lookup(by_guid(guid), kind)):
        return known[0]
    if label is None:
        return None
    if guid is not None:
        # A thing that was known by its label alone is the one that a new guid with that label means.
        unclaimed = snapshot.lookup(without_guid(label), kind)
        unclaimed = [t for t in unclaimed if fold(label) in map(fold, [t.label, *t.aliases])] or unclaimed
        return unclaimed[0] if len(unclaimed) == 1 else None
    found = snapshot.labelled(label, kind)
    if len(found) == 1:
        return found[0]
    unclaimed = [thing for thing in found if thing.guid is None]
    # Without guids they can't be told apart, and neither can the changes of two things with one label.
    if unclaimed or (found and kind is Event):
        return (unclaimed or found)[0]
    if found:
        raise ambiguous(label, found)
    return None


def known_seq(snapshot: Snapshot, kind: type[T], label: str | None, guid: str | None) -> int | None:
    """The seq of the thing that `obtain` would give, if it would make nothing and learn no name."""
    thing = find(snapshot, kind, label, guid)
    if thing is None or (
        guid is not None and (thing.guid is None or label not in (None, thing.label, *thing.aliases))
    ):
        return None
    return thing.seq


def obtain(
    draft: Draft, kind: type[T], label: str | None, time: int, guid: str | None = None, **fields: Any
) -> T:
    """The thing with this guid or label, made if it is new. `fields` apply only then."""
    thing = find(draft, kind, label, guid)
    if thing is None:
        return create(draft, kind, label or guid or "", time, guid=guid, **fields)
    if guid is not None and thing.guid is None:
        thing = draft.edit(thing, time)
        thing.guid = guid
        draft.renamed(thing)
    if guid is not None and label is not None and label != thing.label:
        known = len(thing.aliases)
        thing = add_name(draft, thing, label, time)
        if len(thing.aliases) > known:
            thing.named_at[name_digest(label)] = time
            draft.described.add(thing.seq)
    return thing


def name_digest(name: str) -> str:
    return str(crc32(fold(name).encode()))


def set_aliases(thing: Thing, aliases: list[str]) -> None:
    """One that is dropped loses its tie to the observation that gave it."""
    kept = set(map(name_digest, aliases))
    thing.aliases = aliases
    thing.named_at = {digest: time for digest, time in thing.named_at.items() if digest in kept}


def create(draft: Draft, kind: type[T], label: str, time: int, **fields: Any) -> T:
    if issubclass(kind, Entity):
        fields["entity_id"] = draft.next_number("entity_id")
    return draft.add(kind, label=label, time=time, **fields)


def add_name(draft: Draft, thing: T, name: str, time: int) -> T:
    """Learn another name. The first real name of a thing that was known by its guid becomes its label."""
    # Another spelling is worth keeping only if it would otherwise mean another thing.
    if fold(name) in map(fold, [thing.label, *thing.aliases]) or (
        fold_name(name) in map(fold_name, [thing.label, *thing.aliases])
        and thing.seq in [known.seq for known in draft.labelled(name, type(thing))]
    ):
        return thing
    thing = draft.edit(thing, time)
    if thing.label in (thing.guid, thing.id):
        thing.label = name
    else:
        thing.aliases.append(name)
    draft.renamed(thing)
    return thing


def categorise(draft: Draft, entity: Entity, category: str, time: int) -> None:
    """A category is a concept, which its entities are related to."""
    if entity.category is None or fold_name(entity.category) != fold_name(category):
        draft.edit(entity, time).category = category
        concept = obtain(draft, Concept, category, time)
        if not draft.weight(entity.seq, EdgeType.RELATED_TO, concept.seq):
            draft.link(entity.seq, EdgeType.RELATED_TO, concept.seq, time)
            draft.described.add(entity.seq)


def parts_of(snapshot: Snapshot, wholes: list[T]) -> set[int]:
    """The seqs of `wholes`, and of everything that is PART_OF them, however indirectly."""
    queue = [whole.seq for whole in wholes]
    reached = set(queue)
    for seq in queue:
        parts = snapshot.neighbours(seq, EdgeType.PART_OF, incoming=True).keys() - reached
        reached |= parts
        queue += parts
    return reached

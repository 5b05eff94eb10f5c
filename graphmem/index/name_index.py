"""Name index: finds things by name, guid, id or number."""

from collections.abc import Hashable

from graphmem.core.records import NOWHERE, Entity, Event, Thing
from graphmem.core.values import fold, fold_name, plain_marks


def by_guid(guid: str) -> Hashable:
    return "guid", guid


def by_id(node_id: str) -> Hashable:
    return "id", node_id


def by_typographic(name: str) -> Hashable:
    """Finds the names that differ from the plain form of `name` in their apostrophes, quotes or hyphens."""
    return "typographic", fold_name(name)


def by_number(entity_id: int) -> Hashable:
    return entity_id


def by_change(subject: int, event_type: str, before: object, after: object) -> Hashable:
    return subject, event_type, before, after


def keys_of(thing: Thing) -> list[Hashable]:
    """A name's key is the folded name itself."""
    names = [fold(thing.label), *map(fold, thing.aliases)]
    keys = [*names, by_id(thing.id), *(by_typographic(name) for name in names if plain_marks(name) != name)]
    keys += [*map(by_guid, thing.former_guids), *map(by_id, thing.former_node_ids)]
    if thing.guid is not None:
        keys.append(by_guid(thing.guid))
    if isinstance(thing, Entity):
        keys += map(by_number, [thing.entity_id, *thing.former_ids])
    elif isinstance(thing, Event) and thing.subject != NOWHERE:
        keys.append(by_change(thing.subject, thing.event_type, thing.before, thing.after))
    return keys


class NameIndex:
    def __init__(self) -> None:
        self._seqs: dict[Hashable, tuple[int, ...]] = {}

    def find(self, key: Hashable) -> tuple[int, ...]:
        """In order of creation."""
        return self._seqs.get(key, ())

    def replace(self, old: Thing | None, new: Thing | None) -> None:
        gone, come = keys_of(old) if old else [], keys_of(new) if new else []
        if gone == come:
            return
        for key in set(gone):
            if rest := tuple(seq for seq in self._seqs.pop(key) if old and seq != old.seq):
                self._seqs[key] = rest
        for key in come:
            known = self._seqs.get(key)
            if new:
                self._seqs[key] = (new.seq,) if known is None else tuple(sorted({*known, new.seq}))

"""Name index: finds things by name, guid, id or number."""

from bisect import bisect_left, insort
from collections.abc import Hashable, Sequence
from operator import attrgetter

from graphmem.core.records import NOWHERE, Entity, Event, Thing
from graphmem.core.values import fold, fold_name, plain_marks

# The fields that `keys_of` reads, besides the id.
_NAMES = ("label", "aliases", "guid", "former_guids", "former_node_ids")
_NAMED = attrgetter(*_NAMES)
_KEYED: dict[type[Thing], "attrgetter[object]"] = {
    Entity: attrgetter(*_NAMES, "entity_id", "former_ids"),
    Event: attrgetter(*_NAMES, "subject", "event_type", "before", "after"),
}


# No folded name starts with a space, so these keys can be text too, which is quicker than a tuple.


def by_guid(guid: str) -> Hashable:
    return " guid " + guid


def by_id(node_id: str) -> Hashable:
    return " id " + node_id


def by_typographic(name: str) -> Hashable:
    """Finds the names that differ from the plain form of `name` in their apostrophes, quotes or hyphens."""
    return " typographic " + fold_name(name)


def without_guid(name: str) -> Hashable:
    """Finds the bearers of a name that have no guid, however many others share it."""
    return " unclaimed " + fold_name(name)


def by_number(entity_id: int) -> Hashable:
    return entity_id


def by_change(subject: int, event_type: str, before: object, after: object) -> Hashable:
    return subject, event_type, before, after


def keys_of(thing: Thing) -> set[Hashable]:
    """A name's key is the folded name itself."""
    keys = {by_id(thing.id)}
    for name in map(fold, (thing.label, *thing.aliases)):
        keys.add(name)
        if plain_marks(name) != name:
            keys.add(by_typographic(name))
        if thing.guid is None:
            keys.add(without_guid(name))
    if thing.guid is not None:
        keys.add(by_guid(thing.guid))
    if thing.former_guids or thing.former_node_ids:
        keys.update(map(by_guid, thing.former_guids), map(by_id, thing.former_node_ids))
    if isinstance(thing, Entity):
        keys.update(map(by_number, (thing.entity_id, *thing.former_ids)))
    elif isinstance(thing, Event) and thing.subject != NOWHERE:
        keys.add(by_change(thing.subject, thing.event_type, thing.before, thing.after))
    return keys


class NameIndex:
    def __init__(self) -> None:
        self._seqs: dict[Hashable, list[int]] = {}

    def find(self, key: Hashable) -> Sequence[int]:
        """In order of creation."""
        return self._seqs.get(key, ())

    def replace(self, old: Thing | None, new: Thing | None) -> None:
        if old and new and _same_keys(old, new):
            return
        if old:
            for key in keys_of(old):
                seqs = self._seqs[key]
                del seqs[bisect_left(seqs, old.seq)]
                if not seqs:
                    del self._seqs[key]
        if new:
            for key in keys_of(new):
                insort(self._seqs.setdefault(key, []), new.seq)


def _same_keys(old: Thing, new: Thing) -> bool:
    """Most changes to a thing are to its counts, and this is far quicker than comparing its keys."""
    named = _KEYED.get(type(old), _NAMED)
    return bool(named(old) == named(new))

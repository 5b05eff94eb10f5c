"""When two sightings are of one object: in two spots, which is a move, or under two names in one spot."""

import re
from collections.abc import Sequence

from graphmem.core.geometry import separation
from graphmem.core.records import Entity, Estimate
from graphmem.core.times import MINUTE
from graphmem.core.values import fold_name
from graphmem.episodic.spatial.tracking import CROWD

# Of several look-alikes, the nearest is the one only if the next is this many times as far.
CLEARLY_NEARER = 1.5
# A spot in which an object was detected this often is beyond doubt.
WELL_SEEN = 8
# Just after a short move, an object can pass for being in its old spot for this long.
OVERLAP = MINUTE
# Within this time, another category in an object's spot is taken for another name, and not for another thing.
RENAMING = 5 * MINUTE

# What the common detectors' vocabularies call one and the same thing.
_SYNONYMS = (
    "sofa, couch, settee",
    "tv, television, tvmonitor, monitor",
    "fridge, refrigerator",
    "cup, mug",
    "bin, trash can, garbage can, wastebasket",
    "phone, cellphone, smartphone",
    "table, diningtable, desk",
    "plant, pottedplant, houseplant",
    "cabinet, cupboard",
    "motorcycle, motorbike",
    "bicycle, bike",
    "person, pedestrian",
)
_MEANINGS = {name: names for names in _SYNONYMS for name in names.split(", ")}


def follows(old: Estimate, new: Estimate) -> bool:
    """Whether the new one was first seen after the old one was last seen."""
    is_close = separation(old.position, new.position) < 2 * CROWD and new.first > old.first + OVERLAP
    return new.first > old.last - (OVERLAP if is_close else 0)


def is_move(old: Estimate, new: Estimate, *, is_sole: bool) -> bool:
    """Whether an object that is missed can be the new one. `is_sole` says that its category has no others.

    On ground that is seen for the first time, the new one may have been there all along.
    """
    return follows(old, new) and not (old.moving or new.moving) and (new.newcomer or is_sole)


def clearly_nearest(point: list[float], others: Sequence[Estimate]) -> int | None:
    """The index of the nearest, or None if there is none or it would be a guess."""
    ways = sorted((separation(point, other.position), at) for at, other in enumerate(others))
    is_clear = len(ways) == 1 or (len(ways) > 1 and ways[1][0] >= CLEARLY_NEARER * ways[0][0])
    return ways[0][1] if is_clear else None


def is_renaming(old: str, new: str, pause: int) -> bool:
    """Whether what is seen in an object's very spot, `pause` microseconds after it, is that object."""
    ends = [fold_name(name).replace("_", " ").rpartition(" ")[2] for name in (old, new)]
    one, other = (
        {end, _MEANINGS.get(end), _MEANINGS.get(fold_name(name))} - {None}
        for name, end in zip((old, new), ends, strict=True)
    )
    return pause <= RENAMING or not one.isdisjoint(other)


def is_named(entity: Entity) -> bool:
    """Whether the caller has given it a name, besides those that it has as a numbered instance."""
    categories = "|".join(re.escape(fold_name(name)) for name in categories_of(entity))
    names = (fold_name(name) for name in (entity.label, *entity.aliases))
    return (
        entity.stated or bool(entity.guid) or not all(re.fullmatch(rf"({categories}) \d+", n) for n in names)
    )


def categories_of(entity: Entity) -> list[str]:
    return [entity.category or "", *entity.other_categories]

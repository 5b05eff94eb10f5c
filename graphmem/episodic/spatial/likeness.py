"""Which places hold things that are like a named one: by shared words, by category and by embedding."""

from collections import defaultdict
from collections.abc import Mapping
from math import sqrt
from statistics import fmean
from typing import NamedTuple

from graphmem.core.kinds import EdgeType
from graphmem.core.operation import Nothing
from graphmem.core.records import Entity, Location
from graphmem.core.values import fold_name
from graphmem.engine.text.tokenizer import normal, term, words
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.step_index import history_of
from graphmem.episodic.spatial.schema import MAX_KINDS

# The likeness of two things of one category, where their names give no more.
SAME_CATEGORY = 0.7


class Affinity(NamedTuple):
    """How well a thing fits a place, from 0 to 1, and the label of the thing there that is most like it."""

    fit: float
    label: str


def kind_of_thing(entity: Entity) -> str:
    """The words that say what it is. An instance's number says nothing."""
    return entity.category if entity.detected and entity.category else entity.label


def list_kinds(space: Space, request: Nothing) -> list[str]:
    """What the things that have had a place are called, for an embedder to compare. The newest come first."""
    with space.reading() as snapshot:
        things = reversed(snapshot.nodes(snapshot.index.of_type("entity").tolist()))
        placed = (e for e in things if e.place >= 0 or snapshot.neighbours(e.seq, EdgeType.TYPICAL_IN))
        return list(dict.fromkeys(map(kind_of_thing, placed)))[:MAX_KINDS]


def affinities(
    snapshot: Snapshot, name: str, own: list[Entity], at: int, embedded: Mapping[str, float]
) -> dict[int, Affinity]:
    """By place, the mean of the greatest and the average likeness of the things that have been there.

    `own` are the entities that `name` means, and `embedded` has an embedder's cosines by `kind_of_thing`.
    """
    names = [_terms(name), *(_terms(kind_of_thing(entity)) for entity in own[:1])]
    categories = {fold_name(entity.category) for entity in own if entity.category} | {fold_name(name)}
    skipped, by_kind = {entity.seq for entity in own}, dict[tuple[str, str | None], float]()
    history = history_of(snapshot) if at < (snapshot.header.clock or 0) else None
    found: dict[int, dict[tuple[str, str | None], str]] = defaultdict(dict)
    for entity in snapshot.nodes(snapshot.index.of_type("entity").tolist()):
        if entity.seq in skipped or not (places := snapshot.neighbours(entity.seq, EdgeType.TYPICAL_IN)):
            continue
        if history and len(track := history.entity(entity.seq)):
            places = dict.fromkeys(places.keys() & track.places[: track.rows_before(at + 1)].tolist(), 1.0)
        if (kind := (kind_of_thing(entity), entity.category)) not in by_kind:
            theirs = [_terms(text) for text in kind if text]
            by_kind[kind] = max(
                embedded.get(kind[0], 0.0),
                SAME_CATEGORY * (fold_name(entity.category or "") in categories),
                *(_overlap(one, other) for one in names for other in theirs),
            )
        for place in places:
            found[place].setdefault(kind, entity.label)
    fits = {}
    for place, things in found.items():
        best = max(things, key=by_kind.__getitem__)
        if by_kind[best] > 0 and isinstance(snapshot.thing(place), Location):
            fits[place] = Affinity(
                (by_kind[best] + fmean(by_kind[kind] for kind in things)) / 2, things[best]
            )
    return fits


def _terms(text: str) -> list[str]:
    return [term(word) for word in words(normal(text.replace("_", " "))) if not word.isdigit()]


def _overlap(one: list[str], other: list[str]) -> float:
    """The cosine of two names' words. The last word counts double, since it says what kind of thing it is."""
    left, right = ({word: 1 + (word == name[-1]) for word in name} for name in (one, other))
    shared = sum(left[word] * right[word] for word in left.keys() & right.keys())
    return shared and shared / sqrt(sum(n * n for n in left.values()) * sum(n * n for n in right.values()))

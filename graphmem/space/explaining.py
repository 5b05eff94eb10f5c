"""The route by which a result was reached, and that route as a path for the caller."""

from typing import Any, NamedTuple

from graphmem.model.edges import way
from graphmem.model.kinds import EdgeType
from graphmem.model.recall import Path
from graphmem.recall.activation import Link, Trail
from graphmem.recall.sentences import phrase, sentence, type_of, verb
from graphmem.recall.text.ranking import Hit
from graphmem.recall.text.reasons import Reason
from graphmem.recall.text.words import normal, term, words
from graphmem.space.snapshot import Snapshot

_TO_THING, _FROM_THING = way(EdgeType.MENTIONS), way(EdgeType.MENTIONS, incoming=True)
_SEARCHED_CHARACTERS = 20_000


class Route(NamedTuple):
    start: int
    links: list[Link]
    strength: float
    # What in the cue found the start, unless the cue named it
    matched: str | None = None
    # By the note that it leads to, each link that is a name in two texts rather than an edge
    shared_names: tuple[tuple[int, str], ...] = ()

    @property
    def nodes(self) -> list[int]:
        return [self.start, *(link.node for link in self.links)]


def route_of(space: Snapshot, hit: Hit) -> Route:
    links, names, last = list[Link](), list[tuple[int, str]](), hit.reason.seq
    for step in hit.reason.links:
        if step.how != "name":
            links.append(Link(way(EdgeType.NEXT, incoming=step.how == "previous"), step.seq))
        elif (thing := _both_mention(space, last, step.seq, step.name)) is not None:
            links += [Link(_TO_THING, thing), Link(_FROM_THING, step.seq)]
        else:
            links.append(Link(_TO_THING, step.seq))
            names.append((step.seq, step.name))
        last = step.seq
    return Route(hit.reason.seq, links, hit.score, _matched(hit.reason), tuple(names))


def continued(route: Route | None, trail: Trail) -> Route:
    """`trail`, after the `route` by which words found the node where it starts."""
    if route is None:
        return Route(trail.cue, trail.links, trail.strength)
    return route._replace(links=[*route.links, *trail.links], strength=trail.strength)


def _matched(reason: Reason) -> str:
    noun = {"words": "", "actor": "the actor ", "date": "the date "}.get(reason.kind)
    return "the cue's meaning" if noun is None else f"{noun}“{reason.cue}”"


def _both_mention(space: Snapshot, one: int, other: int, name: str) -> int | None:
    """The least mentioned thing that both notes mention and that bears `name`."""
    shared = space.neighbours(one, EdgeType.MENTIONS).keys() & space.neighbours(other, EdgeType.MENTIONS)
    first = name.partition(" ")[0]
    bearers = [
        seq for seq in sorted(shared) if {first, term(first)} & {*map(term, words(space.label(seq) or ""))}
    ]
    return min(bearers, key=space.index.edges.degree.__getitem__, default=None)


def path_of(route: Route, nodes: list[Any]) -> Path:
    """`nodes` are the records of the route's nodes."""
    names = dict(route.shared_names)
    verbs = [
        f"shares the name “{_as_written(names[link.node], source)}” with"
        if link.way == _TO_THING and link.node in names
        else verb(link.way)
        for link, source in zip(route.links, nodes, strict=False)
    ]
    return Path(
        text=sentence([phrase(node.kind, node.label) for node in nodes], verbs, route.matched),
        node_ids=[node.id for node in nodes],
        labels=[node.label for node in nodes],
        edge_types=[type_of(link.way) for link in route.links],
        strength=route.strength,
    )


def _as_written(name: str, note: Any) -> str:
    """The index knows a name in lower case, or as a stem."""
    written, wanted = words(normal(note.text[:_SEARCHED_CHARACTERS])), name.split()
    for start, word in enumerate(written):
        if word[0] != word[0].lower():
            run = written[start : start + len(wanted)]
            if [one.lower() for one in run] == wanted or term(word) == name:
                return " ".join(run)
    return name

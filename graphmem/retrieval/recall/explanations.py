"""Explanations: the path by which a result was reached, as a `Path` with a sentence."""

from typing import Any

from graphmem.core.edge_keys import way
from graphmem.core.kinds import EDGE_TYPES, EdgeType
from graphmem.engine.index.trails import Link, Trail
from graphmem.engine.text.tokenizer import normal, term, words
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.retrieval.recall.entity_links import names_are_nodes
from graphmem.semantic.notes.text_index import ThingNames

# What is said of a node about its neighbour: along the edge's direction, and against it.
_VERBS: dict[EdgeType, tuple[str, str]] = {
    EdgeType.TYPICAL_IN: ("is typical in", "typically holds"),
    EdgeType.CO_OCCURS: ("is seen with", "is seen with"),
    EdgeType.LEADS_TO: ("leads to", "is reached from"),
    EdgeType.FOLLOWED_BY: ("is followed by", "follows"),
    EdgeType.CAUSED_BY: ("is caused by", "causes"),
    EdgeType.PART_OF: ("is part of", "includes"),
    EdgeType.RELATED_TO: ("is related to", "is related to"),
    EdgeType.OCCURRED_IN: ("occurred in", "was the scene of"),
    EdgeType.INVOLVES: ("involves", "is involved in"),
    EdgeType.NEXT: ("came before", "came after"),
    EdgeType.IN_EPISODE: ("belongs to", "holds"),
    EdgeType.MENTIONS: ("mentions", "is mentioned in"),
    EdgeType.DERIVED_FROM: ("derives from", "is a source of"),
    EdgeType.SUBJECT: ("is about", "is the subject of"),
    EdgeType.OBJECT: ("has the object", "is the object of"),
}

_TO_THING, _FROM_THING = way(EdgeType.MENTIONS), way(EdgeType.MENTIONS, incoming=True)
_SEARCHED_CHARACTERS = 20_000


def over_things(snapshot: Snapshot, trail: Trail) -> Trail:
    """`trail`, with each shared name that a known thing bears as two real edges through that thing."""
    links = []
    for source, link in zip(trail.nodes, trail.links, strict=False):
        name = link.shared_name
        thing = None if name is None else _both_mention(snapshot, source, link.node, name)
        links += [link] if thing is None else [Link(_TO_THING, thing), Link(_FROM_THING, link.node)]
    return trail._replace(links=links)


def continued(origin: Trail | None, trail: Trail) -> Trail:
    """`trail`, after the `origin` by which words found the node where it starts."""
    if origin is None:
        return trail
    return origin._replace(links=[*origin.links, *trail.links], strength=trail.strength)


def path_of(trail: Trail, nodes: list[Any]) -> dict[str, Any]:
    """The fields of a `Path`. `nodes` are the records of the trail's nodes."""
    verbs = [
        _verb(link.way)
        if link.shared_name is None
        else f"shares the name “{_as_written(link.shared_name, source)}” with"
        for link, source in zip(trail.links, nodes, strict=False)
    ]
    return {
        "text": _sentence([_noun(node.kind, node.label) for node in nodes], verbs, trail.matched),
        "node_ids": [node.id for node in nodes],
        "labels": [node.label for node in nodes],
        "edge_types": [_type_of(link.way) for link in trail.links],
        "strength": trail.strength,
    }


def _both_mention(snapshot: Snapshot, one: int, other: int, name: str) -> int | None:
    """The least mentioned thing that both notes mention and that bears `name`, or else any other."""
    first, any_will_do = name.partition(" ")[0], names_are_nodes(snapshot)
    if not any_will_do and snapshot.view(ThingNames).by_term.keys().isdisjoint((first, term(first))):
        return None
    shared = snapshot.neighbours(one, EdgeType.MENTIONS).keys() & snapshot.neighbours(
        other, EdgeType.MENTIONS
    )
    bearers = [
        seq for seq in sorted(shared) if {first, term(first)} & {*map(term, words(snapshot.label(seq) or ""))}
    ]
    bearers = bearers or (sorted(shared) if any_will_do else [])
    return min(bearers, key=snapshot.index.edges.degree.__getitem__, default=None)


def _as_written(name: str, note: Any) -> str:
    """The index knows a name in lower case, or as a stem."""
    written, wanted = words(normal(note.text[:_SEARCHED_CHARACTERS])), name.split()
    for start, word in enumerate(written):
        if word[0] != word[0].lower() and (word[0].lower() == name[:1] or not word.isascii()):
            run = written[start : start + len(wanted)]
            if [one.lower() for one in run] == wanted or term(word) == name:
                return " ".join(run)
    return name


def _sentence(nouns: list[str], verbs: list[str], matched: str | None = None) -> str:
    """`matched` is what in the cue found the first node, if the cue didn't name it."""
    clauses = [f"{said} {noun}" for said, noun in zip(verbs, nouns[1:], strict=True)]
    if matched is not None:
        text = ", which ".join([f"{matched} matches {nouns[0]}", *clauses])
    else:
        text = f"{nouns[0]} {', which '.join(clauses) or 'is the cue'}"
    full_stop = "" if text.endswith((".”", "?”", "!”")) else "."
    return (text[0].upper() + text[1:] if text.startswith("the ") else text) + full_stop


def _noun(kind: str, label: str) -> str:
    """A node as a noun."""
    return label if kind in ("location", "entity", "concept") else f"the {kind} “{label}”"


def _verb(way: int) -> str:
    return _VERBS[_type_of(way)][way & 1]


def _type_of(way: int) -> EdgeType:
    return EDGE_TYPES[way >> 1]

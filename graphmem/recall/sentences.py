"""A path through the graph, as a sentence."""

from graphmem.model.kinds import EDGE_TYPES, EdgeType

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


def type_of(way: int) -> EdgeType:
    return EDGE_TYPES[way >> 1]


def phrase(kind: str, label: str) -> str:
    """A node as a noun."""
    return label if kind in ("location", "entity", "concept") else f"the {kind} “{label}”"


def verb(way: int) -> str:
    return _VERBS[type_of(way)][way & 1]


def sentence(nouns: list[str], verbs: list[str], matched: str | None = None) -> str:
    """`matched` is what in the cue found the first node, if the cue didn't name it."""
    clauses = [f"{said} {noun}" for said, noun in zip(verbs, nouns[1:], strict=True)]
    if matched is not None:
        text = ", which ".join([f"{matched} matches {nouns[0]}", *clauses])
    else:
        text = f"{nouns[0]} {', which '.join(clauses) or 'is the cue'}"
    full_stop = "" if text.endswith((".”", "?”", "!”")) else "."
    return (text[0].upper() + text[1:] if text.startswith("the ") else text) + full_stop

"""The Cypher that draws a recall's activated subgraph in Neo4j Browser."""

from collections.abc import Iterable, Sequence
from itertools import pairwise


def subgraph_cypher(space: str, paths: Iterable[Sequence[str]]) -> str:
    """One query, with no parameters, for the nodes and edges on `paths`, each a list of node ids."""
    # A path of one node becomes a hop to itself, so that the node is drawn even though no edge is.
    hops = dict.fromkeys(
        hop for path in paths for hop in list(pairwise(path)) or zip(path, path, strict=True)
    )
    pairs = ",".join(f"\n  [{literal(source)}, {literal(target)}]" for source, target in hops)
    return (
        f"UNWIND [{pairs}\n] AS hop\n"
        f"MATCH (a:Graphmem {{space: {literal(space)}, id: hop[0]}})\n"
        f"MATCH (b:Graphmem {{space: {literal(space)}, id: hop[1]}})\n"
        "OPTIONAL MATCH (a)-[edge]-(b)\n"
        "RETURN a, edge, b"
    )


def literal(text: str) -> str:
    """A Cypher string in printable ASCII that holds exactly `text`."""
    return "'" + "".join(map(_escaped, text)) + "'"


def _escaped(character: str) -> str:
    # Neo4j expands \uXXXX before it looks for the closing quote, so these two can't be written that way.
    if character in "'\\":
        return "\\" + character
    if " " <= character <= "~":
        return character
    units = character.encode("utf-16-be").hex(" ", 2).split()
    return "".join(f"\\u{unit}" for unit in units)

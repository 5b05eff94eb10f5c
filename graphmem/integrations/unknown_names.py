"""Tells whether an answer is empty because a name in the request is misspelt."""

from graphmem.core.errors import Ambiguous, NotFound
from graphmem.memory import Memory


def unknown_name(
    mem: Memory, *, entity: str | None = None, location: str | None = None, other: str | None = None
) -> str | None:
    """A sentence about the first name that the space doesn't know, if there is one."""
    try:
        if entity:
            mem.where(entity, limit=1)
        if location:
            mem.contents(location)
    except NotFound as error:
        return str(error)
    except Ambiguous:
        pass
    return f"space {mem.name!r} has nothing named {other!r}" if other and not mem.graph.find(other) else None

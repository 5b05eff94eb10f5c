"""Questions about the objects of a category: how many there are, and where the nearest is."""

import re

from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader.names import Names, key_of
from graphmem.retrieval.questions.schema import Query

_FORMS = (
    r"where(?: is|'s|’s) (?:the|my) (?P<nearest>nearest|closest) (?P<what>.+?)(?: to (?P<to>.+))?",
    r"(?:which|what) (?P<what>.+?) is (?:the )?(?P<nearest>nearest|closest)(?: to (?P<to>.+))?",
    r"how many (?P<what>.+?) (?:are there|do (?:i|we|you) have)(?: now)?(?: in (?P<place>.+))?",
    r"how many (?P<what>.+?) are in (?P<place>.+)",
)
_THE_ASKER = (None, "me", "you", "us", "here", "the robot")


def object_query(scene: Scene, text: str) -> Query | None:
    """None unless it has one of these forms, and names a category of things with positions."""
    words = " ".join(text.casefold().rstrip("?. ").split())
    parts = next((found.groupdict() for form in _FORMS if (found := re.fullmatch(form, words))), None)
    if parts is None:
        return None
    snapshot = scene.snapshot
    names = snapshot.view(Names)
    members = snapshot.nodes(sorted(names.categories.get(key_of(parts["what"]), ())))
    if not any(entity.positioned_at is not None for entity in members):
        return None

    def named(name: str | None, kind: str) -> list[str]:
        if name in _THE_ASKER:
            return []
        things = [
            t for t in snapshot.nodes(sorted(names.whole.get(key_of(name or ""), ()))) if t.kind == kind
        ]
        if len(things) != 1:
            raise Declined(f"“{name}” doesn't name one {kind}")
        return [things[0].label]

    category = members[0].category
    if "nearest" in parts:
        return Query(want="nearest", category=category, entities=named(parts["to"], "entity"))
    return Query(want="instances", category=category, locations=named(parts["place"], "location"), count=True)

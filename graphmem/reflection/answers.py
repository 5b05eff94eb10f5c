"""The exact lines that lead Relevant Context: the query's answer, and how the things that it names stand."""

from graphmem.questions.briefing import briefing
from graphmem.reflection.schema import BuildContext, ContextPart
from graphmem.space.access import Space
from graphmem.space.snapshot import Snapshot

# Above every memory's score, and the answer above the rest.
_SCORES = {"answer": 3.0, "now": 2.5}


def exact_parts(space: Space, snapshot: Snapshot, request: BuildContext) -> list[ContextPart]:
    return [
        ContextPart(id=None, section="relevant", text=text, label=label, score=_SCORES[label])
        for label, text in briefing(space, snapshot, request.query, request.now, request.stream)
    ]

"""The first lines of Relevant Context: the query's exact answer, and the state of what it names."""

from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.retrieval.context.schema import BuildContext, ContextPart
from graphmem.retrieval.questions.briefing import briefing

# Above every memory's score, and the answer above the rest.
_SCORES = {"answer": 3.0, "now": 2.5}


def exact_parts(space: Space, snapshot: Snapshot, request: BuildContext) -> list[ContextPart]:
    return [
        ContextPart(id=None, section="relevant", text=text, label=label, score=_SCORES[label])
        for label, text in briefing(space, snapshot, request.query, request.now, request.stream)
    ]

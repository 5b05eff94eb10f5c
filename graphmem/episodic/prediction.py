"""What is likely to come next."""

from graphmem.model.base import Rows
from graphmem.model.kinds import EdgeType
from graphmem.model.prediction import PREDICT, Predict, Prediction, Ranked
from graphmem.model.values import DEFAULT_STREAM
from graphmem.space.access import Space, handles
from graphmem.space.snapshot import Snapshot


@handles(PREDICT)
def predict(space: Space, request: Predict) -> Prediction:
    with space.reading() as now:
        stream = now.stream(request.stream or DEFAULT_STREAM)
        place, event = (stream.place, stream.last_event) if stream else (-1, -1)
        return Prediction(
            locations=_ranked(now, place, EdgeType.LEADS_TO),
            events=_ranked(now, event, EdgeType.FOLLOWED_BY),
            entities=_ranked(now, place, EdgeType.TYPICAL_IN, incoming=True),
        )


def _ranked(space: Snapshot, seq: int, kind: EdgeType, incoming: bool = False) -> Rows[Ranked]:
    counts = space.neighbours(seq, kind, incoming) if seq >= 0 else {}
    total = sum(counts.values())
    return Rows(
        Ranked(label=space.thing(n).label, node_id=space.thing(n).id, count=int(c), probability=c / total)
        for n, c in sorted(counts.items(), key=lambda item: -item[1])[:10]
    )

"""Recall from several spaces at once. Each is asked through its own connection, with its own rights."""

from collections.abc import Sequence
from typing import Any

from graphmem.core.errors import InvalidInput
from graphmem.core.handle import Connection, Handle, connection_of
from graphmem.core.models import Rows
from graphmem.retrieval.recall.schema import MAX_SHARED, RECALL, Recall, Recollection

# Each list of results, and the field that holds a result's id.
_ID_FIELDS = {"episodes": "episode_id", "nodes": "node_id", "notes": "note_id", "facts": "fact_id"}


def other_spaces(own: Connection, shared: Sequence[Handle] | None) -> list[Connection]:
    """Checks the argument `shared`, and returns a connection for each space in it but the caller's own."""
    if shared is None:
        return []
    if not (isinstance(shared, list | tuple) and all(isinstance(each, Handle) for each in shared)):
        raise InvalidInput('shared is a list of handles on spaces, such as [mem.space("team")]')
    if len(shared) > MAX_SHARED:
        raise InvalidInput(f"shared takes at most {MAX_SHARED} spaces, not {len(shared)}")
    spaces = {(id(each.backend), each.scope.space): each for each in map(connection_of, shared)}
    spaces.pop((id(own.backend), own.scope.space), None)
    return list(spaces.values())


def recall_together(own: Connection, others: Sequence[Connection], request: Recall) -> Recollection:
    """Returns the best `k` of each kind from all the spaces. Of equals, the earlier space's come first."""
    first = own.send(RECALL, request)
    if not others:
        return first
    # Another space has other notes under the ids that a frame holds.
    frame = request.frame and request.frame.model_copy(update={"note_ids": []})
    answers = [first, *(each.send(RECALL, request.model_copy(update={"frame": frame})) for each in others)]
    best: dict[str, list[tuple[int, Any]]] = {}
    for kind in _ID_FIELDS:
        found = [(at, result) for at, answer in enumerate(answers) for result in getattr(answer, kind)]
        best[kind] = sorted(found, key=lambda pair: -answers[pair[0]].scores[pair[1].id])[: request.k]
    merged = first.model_copy(update={"scores": {}, "why": {}} | {kind: Rows() for kind in _ID_FIELDS})
    own_ids = {result.id for results in best.values() for at, result in results if at == 0}
    for kind, results in best.items():
        for at, result in results:
            answer, id_ = answers[at], result.id
            # Each space counts its ids from 1, and `scores` and `why` need one for each result.
            while at and (id_ in own_ids or id_ in merged.scores):
                id_ = f"{answer.space}/{id_}"
            getattr(merged, kind).append(
                result.model_copy(update={_ID_FIELDS[kind]: id_, "space": answer.space})
            )
            merged.scores[id_] = answer.scores[result.id]
            merged.why[id_] = answer.why[result.id]
    return merged

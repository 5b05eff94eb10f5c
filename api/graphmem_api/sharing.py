"""The field `shared` of recall and context: the names of other spaces, each of which the key must cover."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from pydantic import Field

from graphmem.core.handle import Connection
from graphmem.core.models import Request
from graphmem.core.operation import Operation
from graphmem.core.values import SPACE_PATTERN
from graphmem.retrieval.context.schema import CONTEXT, BuildContext
from graphmem.retrieval.context.sharing import context_together
from graphmem.retrieval.recall.schema import MAX_SHARED, RECALL, Recall
from graphmem.retrieval.recall.sharing import recall_together


class Sharing(Request):
    shared: list[Annotated[str, Field(pattern=f"^{SPACE_PATTERN}$")]] = Field(
        default_factory=list, max_length=MAX_SHARED, description="Other spaces to draw on"
    )


class RecallShared(Sharing, Recall):
    pass


class BuildSharedContext(Sharing, BuildContext):
    pass


# For each operation, its request with that field, and the function that asks all the spaces.
SHARING: dict[
    Operation[Any, Any], tuple[type[Sharing], Callable[[Connection, Sequence[Connection], Any], Any]]
] = {
    RECALL: (RecallShared, recall_together),
    CONTEXT: (BuildSharedContext, context_together),
}

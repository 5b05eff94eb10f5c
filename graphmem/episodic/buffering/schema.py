"""The request in which a buffered writer sends a batch, and its operation."""

from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, model_validator

from graphmem.core.models import Request
from graphmem.core.operation import Embeds, Operation
from graphmem.core.values import MAX_BATCH
from graphmem.episodic.episodes.schema import BatchResult, Observation

_YEAR_9000 = 221_845_392_000_000_000


class QueuedObservations(Request):
    """Observations that their writer has numbered, so that a batch can be sent again without ids."""

    writer: Annotated[str, Field(pattern=r"^[0-9a-f]{16,64}$", description="Random, and new for each run")]
    observations: list[Observation] = Field(min_length=1, max_length=MAX_BATCH)
    numbers: list[Annotated[int, Field(ge=0, lt=2**53)]] = Field(
        max_length=MAX_BATCH, description="Rising. Those up to the writer's highest so far are duplicates"
    )
    times: list[Annotated[int, Field(ge=0, lt=_YEAR_9000)]] = Field(
        max_length=MAX_BATCH, description="When each was queued, in microseconds since 1970: its default time"
    )

    @model_validator(mode="after")
    def _lists_agree(self) -> Self:
        if not len(self.observations) == len(self.numbers) == len(self.times):
            raise ValueError("give one number and one time for each observation")
        if any(later <= earlier for earlier, later in pairwise(self.numbers)):
            raise ValueError("numbers must rise")
        return self


OBSERVE_QUEUED: Operation[QueuedObservations, BatchResult] = Operation(
    "observe_queued",
    "POST",
    "observations/queued",
    QueuedObservations,
    BatchResult,
    "write",
    "Report a writer's numbered observations, each of which is applied once",
    Embeds.REQUEST,
)

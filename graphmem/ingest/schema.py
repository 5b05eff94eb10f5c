"""Request and result types of file ingestion: asking which observations' ids are already applied."""

from typing import Literal

from pydantic import Field

from graphmem.core.models import Model, Request
from graphmem.core.operation import Operation
from graphmem.core.values import MAX_BATCH
from graphmem.episodes.schema import Observation

TimeUnit = Literal["s", "ms", "us", "ns", "days"]


class Resend(Request):
    observations: list[Observation] = Field(max_length=MAX_BATCH)


class Applied(Model):
    """The ids that have been applied already."""

    same: list[str]
    different: list[str] = Field(description="Those that were applied with other content")


APPLIED: Operation[Resend, Applied] = Operation(
    "find_receipts",
    "POST",
    "observations/receipts",
    Resend,
    Applied,
    "write",
    "Which observations' ids have been applied",
)

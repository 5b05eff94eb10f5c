"""Request and result types of maintenance, and their operations."""

from typing import Annotated, Literal

from pydantic import (
    Field,
)

from graphmem.core.models import Model, Request
from graphmem.core.operation import Embeds, Operation
from graphmem.core.times import Time
from graphmem.core.values import (
    Count,
    Id,
    Text,
)

Cycle = Literal["hourly", "daily"]


class AtTime(Request):
    now: Time | None = None


class Maintain(AtTime):
    cycle: Cycle = Field(default="daily", description="The hourly cycle only freezes, expires and summarises")
    max_age_days: Annotated[float, Field(ge=0, le=1e6)] | None = Field(
        default=None, description="Prune the notes that have gone unused for longer"
    )
    max_notes: Count | None = Field(default=None, description="Prune the least valuable notes past this many")
    dry_run: bool = False
    thin_after_days: Annotated[float, Field(ge=0, le=1e6)] | None = Field(
        default=None, description="Thin older readings to hourly figures"
    )
    drop_after_days: Annotated[float, Field(ge=0, le=1e6)] | None = Field(
        default=None, description="Forget older observations"
    )
    summaries: dict[Id, Text] = Field(default_factory=dict, description="A model's texts for due summaries")


class Maintained(Model):
    """What was done, or would be in a dry run. The lists hold ids."""

    space: str
    expired: int = 0
    summaries: list[str] = Field(default_factory=list)
    decayed: int = 0
    pruned: list[str] = Field(default_factory=list)
    strategies: list[str] = Field(default_factory=list)
    concepts: list[str] = Field(default_factory=list)
    dry_run: bool = False
    warning: str | None = Field(default=None, description="What went wrong with the language model")
    thinned: int = Field(default=0, description="Readings that now count only in hourly figures")
    dropped: int = Field(default=0, description="Observations")
    frozen: int = Field(default=0, description="Silent frames that became episodes")
    learned: int = Field(default=0, description="Causes and routines that are new, or no longer hold")


class DueSummary(Model):
    id: str
    text: str = Field(description="What there is to summarise")


MAINTAIN: Operation[Maintain, Maintained] = Operation(
    "maintain",
    "POST",
    "maintain",
    Maintain,
    Maintained,
    "write",
    "Freeze, expire, summarise, decay, prune and dream",
    Embeds.NEW_NOTES,
)
DUE_SUMMARIES: Operation[AtTime, list[DueSummary]] = Operation(
    "due_summaries",
    "POST",
    "summaries/due",
    AtTime,
    list[DueSummary],
    "read",
    "What maintenance would summarise",
)

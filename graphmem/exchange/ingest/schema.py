"""Request and result types of file ingestion: storing a log's rows, and asking which are stored."""

from collections import Counter
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from graphmem.core.models import Model, Request
from graphmem.core.operation import Embeds, Operation
from graphmem.core.times import to_micros
from graphmem.core.values import MAX_BATCH, Finite
from graphmem.episodic.episodes.schema import Observation

TimeUnit = Literal["s", "ms", "us", "ns", "days"]
MAX_VALUES = 200_000
_YEAR_2, _YEAR_9999 = (to_micros(datetime(year, 1, 1, tzinfo=UTC), UTC) for year in (2, 9999))


class Resend(Request):
    observations: list[Observation] = Field(max_length=MAX_BATCH)


class LogRows(Request):
    """Rows of a log in order, as columns. A row of readings is a template with its own time and values."""

    templates: list[Observation] = Field(max_length=MAX_BATCH)
    observations: list[Observation] = Field(max_length=MAX_BATCH, description="The rows that fit no template")
    forms: list[int] = Field(
        max_length=MAX_BATCH, description="Each row's template, or -1 for the next observation"
    )
    times: list[Annotated[int, Field(ge=_YEAR_2, lt=_YEAR_9999)]] = Field(
        max_length=MAX_BATCH, description="Of each row, in microseconds since 1970"
    )
    values: list[Finite] = Field(max_length=MAX_VALUES, description="The templates' readings, end to end")
    ids: list[Annotated[str, Field(pattern=r"^(row-[0-9a-f]{24}(-[0-9]{1,15})?)?$")]] = Field(
        max_length=MAX_BATCH, description="Digests of the rows. Empty where the observation has its own id"
    )
    namings: list[Annotated[int, Field(ge=0, le=255)]] = Field(
        max_length=MAX_BATCH, description="Checksums of the names that a lookup gave the rows"
    )
    settled: bool = Field(default=False, description="No state is a detector's flicker")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        uses = Counter(self.forms)
        if (
            len({len(self.forms), len(self.times), len(self.ids), len(self.namings)}) > 1
            or uses.pop(-1, 0) != len(self.observations)
            or not uses.keys() <= set(range(len(self.templates)))
            or sum(count * len(self.templates[form].entities) for form, count in uses.items())
            != len(self.values)
        ):
            raise ValueError("the columns don't describe the same rows")
        if any(
            not t.entities or t.id or t.text or t.end_time or t.events or t.properties or t.vector
            for t in self.templates
        ):
            raise ValueError("a template holds entities, and at most a stream and a location besides")
        return self


class Logged(Model):
    observed: int
    duplicates: int
    frozen: int
    read_otherwise: int = Field(description="Duplicates that were stored under other names")
    forgotten: int = Field(default=0, description="Duplicates that have the time and name of a forgotten row")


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
LOG_ROWS: Operation[LogRows, Logged] = Operation(
    "log_rows",
    "POST",
    "observations/rows",
    LogRows,
    Logged,
    "write",
    "Store the rows of a log",
    Embeds.REQUEST,
)

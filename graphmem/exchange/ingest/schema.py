"""Request and result types of ingestion: storing a log's rows, asking which are stored, and homes."""

from collections import Counter
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from graphmem.core.models import Model, Request
from graphmem.core.operation import Embeds, Operation
from graphmem.core.times import to_micros
from graphmem.core.values import MAX_BATCH, Finite, Id, Label
from graphmem.episodic.episodes.schema import Observation

TimeUnit = Literal["s", "ms", "us", "ns", "days"]
MAX_ROWS, MAX_VALUES = 25_000, 200_000
MAX_MEMBERS, MAX_AREAS, MAX_SAMPLES = 50_000, 5_000, 4
_YEAR_2, _YEAR_9999 = (to_micros(datetime(year, 1, 1, tzinfo=UTC), UTC) for year in (2, 9999))


class Resend(Request):
    observations: list[Observation] = Field(max_length=MAX_BATCH)


def readings_in(template: Observation) -> int:
    """How many values a row of the template has: one for each state that is a number."""
    return sum(type(sighting.state) is float for sighting in template.entities)


class LogRows(Request):
    """Rows of a log in order, as columns. A row of readings is a template with its own time and values."""

    templates: list[Observation] = Field(max_length=MAX_BATCH)
    observations: list[Observation] = Field(max_length=MAX_BATCH, description="The rows that fit no template")
    forms: list[int] = Field(
        max_length=MAX_ROWS, description="Each row's template, or -1 for the next observation"
    )
    times: list[Annotated[int, Field(ge=_YEAR_2, lt=_YEAR_9999)]] = Field(
        max_length=MAX_ROWS, description="Of each row, in microseconds since 1970"
    )
    values: list[Finite] = Field(max_length=MAX_VALUES, description="The templates' readings, end to end")
    ids: list[Annotated[str, Field(pattern=r"^(row-[0-9a-f]{24}(-[0-9]{1,15})?)?$")]] = Field(
        max_length=MAX_ROWS, description="Digests of the rows. Empty where the observation has its own id"
    )
    namings: list[Annotated[int, Field(ge=0, le=255)]] = Field(
        max_length=MAX_ROWS, description="Checksums of the names that a lookup gave the rows"
    )
    settled: bool = Field(default=False, description="No state is a detector's flicker")
    live: bool = Field(default=False, description="The source is being followed, and is no recording")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        uses = Counter(self.forms)
        if (
            len({len(self.forms), len(self.times), len(self.ids), len(self.namings)}) > 1
            or uses.pop(-1, 0) != len(self.observations)
            or not uses.keys() <= set(range(len(self.templates)))
            or sum(count * readings_in(self.templates[form]) for form, count in uses.items())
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


class Sample(Request):
    """One of an entity's earliest states, and its name at the time."""

    time: Annotated[int, Field(ge=_YEAR_2, lt=_YEAR_9999)]
    state: Label
    label: Label | None = None


class Member(Request):
    """An entity of Home Assistant, as it is called today."""

    entity_id: Id
    registry_id: Id | None = Field(default=None, description="It stays the same when the entity is renamed")
    label: Label | None = None
    device: Label | None = None
    samples: list[Sample] = Field(
        default_factory=list, max_length=MAX_SAMPLES, description="Show a renaming where no registry does"
    )


class Area(Request):
    area_id: Id
    name: Label
    floor: Label | None = None


class Home(Request):
    members: list[Member] = Field(max_length=MAX_MEMBERS)
    areas: list[Area] = Field(default_factory=list, max_length=MAX_AREAS)
    zones: list[Label] = Field(default_factory=list, max_length=MAX_AREAS)


class Stored(Model):
    """What a space holds of one entity of Home Assistant. Times are in microseconds since 1970."""

    guid: str = Field(description="Under which its states are sent, whatever its entity id is now")
    unit: str | None = None
    first: int | None = Field(default=None, description="Its first state")
    last: int | None = Field(default=None, description="Its last state")
    summarised: int | None = Field(default=None, description="Its last hourly summary before `first`")
    is_removed: bool = False


class Recognised(Model):
    """Both are by entity id."""

    members: dict[str, Stored] = Field(description="Those that the space knows, or whose id is taken")
    absent: dict[str, Stored] = Field(description="Those that the space holds, and the home no longer lists")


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
RECOGNISE_HOME: Operation[Home, Recognised] = Operation(
    "recognise_home",
    "POST",
    "home/recognise",
    Home,
    Recognised,
    "write",
    "Which stored entities those of Home Assistant are",
)
DESCRIBE_HOME: Operation[Home, None] = Operation(
    "describe_home",
    "POST",
    "home/describe",
    Home,
    None,
    "write",
    "Store the names, devices, floors and zones of Home Assistant",
)

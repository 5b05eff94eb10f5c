"""Request and result types of causes and routines, and their operations."""

from datetime import datetime, time
from typing import ClassVar, Literal

from pydantic import Field

from graphmem.core.models import Model, Request, Rows
from graphmem.core.operation import Nothing, Operation
from graphmem.core.times import Time
from graphmem.core.values import Label

Origin = Literal["recorded", "stated", "inferred"]


class Learn(Request):
    dry_run: bool = False


class Learned(Model):
    """How many causes and routines hold, and how many of those are new or have gone."""

    causes: int = 0
    routines: int = 0
    added: int = 0
    removed: int = 0


class Causes(Request):
    effect: Label | None = Field(default=None, description="An event, or an entity for all its changes")
    cause: Label | None = Field(default=None, description="Likewise")


class Cause(Model):
    """One CAUSED_BY edge."""

    _brief = ("cause", "effect", "origin", "confidence", "delay_seconds")

    cause: str
    effect: str
    origin: Origin
    confidence: float = Field(description="If inferred, `count` over `chances`; else 1")
    delay_seconds: float | None = Field(default=None, description="The usual one, if it is inferred")
    count: int | None = Field(default=None, description="How often it caused the effect, unless it is stated")
    chances: int | None = Field(default=None, description="How often it could have, if it is inferred")
    hours: tuple[time, time] | None = Field(default=None, description="If it holds only in those of each day")


class Why(Request):
    event: Label = Field(description="An event, or an entity for any of its changes")
    at: Time | None = Field(default=None, description="The occurrence within a minute of it, or else before")


class Link(Model):
    """The cause of one occurrence."""

    _brief: ClassVar[tuple[str, ...]] = ("effect", "cause", "time", "origin", "evidence")

    effect: str
    effect_time: datetime | None = Field(description="None if there is no such occurrence")
    cause: str | None = Field(default=None, description="None if nothing explains it")
    time: datetime | None = Field(default=None, description="The cause's, if that was observed")
    origin: Origin | None = None
    evidence: str | None = Field(default=None, description='If inferred: "as on 212 of 215 occasions"')

    @property
    def label(self) -> str:
        """The cause, which is how a chain is shown."""
        return self.cause or ""


class Explanation(Link):
    """Why one occurrence happened."""

    _brief = (*Link._brief, "chain")

    chain: Rows[Link] = Field(default_factory=Rows, description="The cause's own cause, and so on back")


class RoutineOccurrence(Model):
    """One time that a routine was done."""

    start: datetime
    end: datetime


class Routine(Model):
    """Events that recur together."""

    _brief = ("label", "steps", "start", "weekdays", "occurrences")

    id: str = Field(description="Of its concept")
    label: str = Field(description="Its name, or else its first steps")
    named: bool
    steps: list[str] = Field(description="Its events, in their usual order")
    start: time | None = Field(description="The usual time of day, unless its starts are scattered")
    weekdays: list[str] = Field(description="All seven, unless it clearly avoids some")
    occurrences: Rows[RoutineOccurrence]


class NameRoutine(Request):
    routine: Label = Field(description="Its id or label")
    name: Label | None = Field(default=None, description="None takes its name away")


LEARN: Operation[Learn, Learned] = Operation(
    "learn", "POST", "learn", Learn, Learned, "write", "Learn causes and routines from the history"
)
CAUSES: Operation[Causes, list[Cause]] = Operation(
    "causes", "GET", "causes", Causes, list[Cause], "read", "What is known to cause what"
)
WHY: Operation[Why, Explanation] = Operation(
    "why", "GET", "why", Why, Explanation, "read", "Why an event happened on one occasion"
)
ROUTINES: Operation[Nothing, list[Routine]] = Operation(
    "routines", "GET", "routines", Nothing, list[Routine], "read", "What recurs"
)
NAME_ROUTINE: Operation[NameRoutine, Routine] = Operation(
    "name_routine", "POST", "routines/name", NameRoutine, Routine, "write", "Give a routine a name"
)

"""Request and result types of forgetting, erasing, checking and refreshing, and their operations."""

from typing import Self

from pydantic import Field, model_validator

from graphmem.core.models import Model, Request
from graphmem.core.operation import Nothing, Operation
from graphmem.core.times import Time
from graphmem.core.values import Id, Label
from graphmem.semantic.graph.schema import EntityRef

TARGETS = ("note", "episode", "fact", "entity", "stream", "actor", "before", "text", "key")


class Forget(Request):
    note: Id | None = None
    episode: Id | None = None
    fact: Id | None = None
    entity: EntityRef | None = None
    stream: Id | None = None
    actor: Label | None = None
    before: Time | None = None
    text: Label | None = Field(default=None, description="The notes and facts that hold all of these words")
    key: Label | None = Field(default=None, description="The note that has this key, and those that had it")
    dry_run: bool = False
    purge: bool = Field(default=False, description="Also remove the ids, so that it can be sent again")

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if sum(getattr(self, name) is not None for name in TARGETS) not in (1, 0 if self.purge else 1):
            raise ValueError(f"give exactly one of {', '.join(TARGETS)}")
        return self


class Forgotten(Model):
    """How much went, or would go in a dry run."""

    episodes: int = 0
    observations: int = 0
    notes: int = 0
    facts: int = 0
    experiences: int = 0
    nodes: int = Field(default=0, description="Locations, entities, events and concepts")
    edges: int = 0
    dry_run: bool = False
    note_ids: list[str] = Field(default_factory=list, description="For `text`, the first 1,000 of the notes")
    nearby_note_ids: list[str] = Field(
        default_factory=list,
        description="For `text`, the turns beside those, which stay and may still tell of it",
    )


class Checked(Model):
    """The result of checking a space's invariants."""

    ok: bool
    nodes: int
    edges: int
    recounted: bool = Field(description="False if counts were edited by hand, and so can't be checked")
    problems: list[str]


class Refreshed(Model):
    """How many edits made outside graphmem were taken in."""

    nodes: int
    edges: int


FORGET: Operation[Forget, Forgotten] = Operation(
    "forget", "POST", "forget", Forget, Forgotten, "write", "Forget a memory and what derives from it"
)
ERASE: Operation[Nothing, None] = Operation(
    "erase", "POST", "erase", Nothing, None, "write", "Empty the space"
)
CHECK: Operation[Nothing, Checked] = Operation(
    "check", "GET", "check", Nothing, Checked, "read", "Check the graph's invariants"
)
REFRESH: Operation[Nothing, Refreshed] = Operation(
    "refresh", "POST", "refresh", Nothing, Refreshed, "write", "Take in edits made with Cypher"
)

"""Request and result types of experience replay, its storage protocol, and their operations."""

import uuid
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Protocol, Self, TypedDict

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from graphmem.core.models import Model, Request
from graphmem.core.operation import Operation
from graphmem.core.values import DEFAULT_STREAM, MAX_BATCH, Count, Id, Properties, Share, plain

# The values that Schaul and others (2016) found best for proportional prioritisation.
DEFAULT_ALPHA, DEFAULT_BETA = 0.6, 0.4
DEFAULT_NEAREST = 10
# These keep the sum of every priority to the power of alpha finite.
MAX_REWARD, MAX_PRIORITY, MAX_ALPHA = 1e18, 1e30, 8.0

_PLAIN = BeforeValidator(plain)
Integer = Annotated[int, Field(ge=-(2**63), lt=2**63), _PLAIN]
Priority = Annotated[float, Field(ge=0, le=MAX_PRIORITY, allow_inf_nan=False)]


class Experience(Request):
    """One transition of one agent. `timestamp` is a tick, not a time of day."""

    _brief = ("agent_id", "timestamp", "reward", "is_terminal", "priority")

    agent_id: Integer
    timestamp: Integer
    state: Properties = Field(default_factory=dict)
    action: Properties = Field(default_factory=dict)
    next_state: Properties = Field(default_factory=dict)
    reward: float = Field(ge=-MAX_REWARD, le=MAX_REWARD, allow_inf_nan=False)
    is_terminal: Annotated[bool, _PLAIN] = False
    priority: Priority = 0.0
    experience_id: Id = Field(
        default_factory=lambda: uuid.uuid4().hex, validation_alias=AliasChoices("experience_id", "id")
    )
    episode_id: Id | None = Field(default=None, description="The episode during which it was made")
    step_id: Annotated[str, Field(pattern=r"^([0-9]{1,18}@-?[0-9]{1,18})?$")] | None = Field(
        default=None,
        description="From an observation's result, to link it to that step's episode. "
        "Null links it to the open frame, and the empty string to nothing",
    )

    @property
    def id(self) -> str:
        """The same as `experience_id`."""
        return self.experience_id

    def __eq__(self, other: object) -> bool:
        """Its link is no part of it, so it equals itself after being saved and loaded."""
        links = {"episode_id": None, "step_id": None}
        return isinstance(other, Experience) and dict(self) | links == dict(other) | links


class ExperienceQuery(TypedDict, total=False):
    """A range of ticks, and at most one of `last`, `highest` and `like`. Empty, it asks for all."""

    since: int
    until: int
    last: int
    highest: int
    like: dict[str, Any]
    k: int


class ExperienceStorage(Protocol):
    """The long-term storage that an `ExperienceMemory` needs. `mem.experiences` is one."""

    def save_experiences(self, experiences: Iterable[Experience]) -> object:
        """Store experiences, replacing any that have the same id.

        Args:
            experiences: The experiences, with their priorities set.

        Returns:
            Anything; `ExperienceMemory` ignores it.
        """

    def load_experiences(self, agent_id: int, query: ExperienceQuery) -> Sequence[Experience]:
        """Load an agent's stored experiences.

        Args:
            agent_id: Whose experiences to load.
            query: {} for all, {"last": n}, {"highest": n} or {"like": state, "k": n}. "since" and "until"
                (exclusive) limit the ticks.

        Returns:
            The experiences: oldest first, but highest first for "highest", and nearest first for "like".
        """


class Sample(Model):
    """One draw of prioritised replay."""

    experience: Experience
    probability: float = Field(description="Its chance in one draw")
    weight: float = Field(description="Its importance weight, scaled so that the largest possible is 1")

    @property
    def id(self) -> str:
        """The id of its experience."""
        return self.experience.id


class SaveExperiences(Request):
    experiences: Annotated[list[Experience], Field(max_length=MAX_BATCH)]
    stream: Id = Field(default=DEFAULT_STREAM, description="Whose open frame new experiences link to")


class OfAgent(Request):
    agent_id: Integer


class LoadExperiences(OfAgent):
    since: Integer | None = None
    until: Integer | None = None
    last: Count | None = None
    highest: Count | None = None
    like: Properties | None = None
    k: Count = Field(default=DEFAULT_NEAREST, description="How many `like` gives")

    @model_validator(mode="after")
    def _has_one_order(self) -> Self:
        if sum(order is not None for order in (self.last, self.highest, self.like)) > 1:
            raise ValueError("give at most one of last, highest and like")
        if "k" in self.model_fields_set and self.like is None:
            raise ValueError("k goes with like; last and highest take their own number")
        return self


class Draw(OfAgent):
    n: int = Field(ge=0, le=MAX_BATCH)
    alpha: float = Field(default=DEFAULT_ALPHA, ge=0, le=MAX_ALPHA)
    beta: Share = DEFAULT_BETA
    seed: Count | None = None


class NewPriorities(Request):
    priorities: Annotated[dict[Id, Priority], Field(max_length=MAX_BATCH, description="By experience id")]


SAVE_EXPERIENCES: Operation[SaveExperiences, list[str]] = Operation(
    "save_experiences", "POST", "experiences", SaveExperiences, list[str], "write", "Upsert experiences by id"
)
LOAD_EXPERIENCES: Operation[LoadExperiences, list[Experience]] = Operation(
    "load_experiences",
    "POST",
    "experiences/query",
    LoadExperiences,
    list[Experience],
    "read",
    "An agent's experiences",
)
SAMPLE: Operation[Draw, list[Sample]] = Operation(
    "sample_experiences", "POST", "experiences/sample", Draw, list[Sample], "read", "Prioritised replay"
)
UPDATE_PRIORITIES: Operation[NewPriorities, None] = Operation(
    "update_priorities", "POST", "experiences/priorities", NewPriorities, None, "write", "Set priorities"
)

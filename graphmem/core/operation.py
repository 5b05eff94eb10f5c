"""Operations: each is declared once, and the public method, the HTTP client and the server derive from it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, Generic, Literal, Protocol, TypeVar, get_args, get_origin

from pydantic import BaseModel, TypeAdapter

from graphmem.core.models import Request
from graphmem.core.settings import Settings
from graphmem.core.times import Time
from graphmem.core.values import Id

Q = TypeVar("Q", bound=BaseModel)
R = TypeVar("R")

TIMEZONE_HEADER = "Graphmem-Timezone"
SETTINGS_HEADER = "Graphmem-Settings"
# Of an answer: a percent-encoded text that the caller should see, although the call succeeded.
WARNING_HEADER = "Graphmem-Warning"


class Embeds(Enum):
    """What an embedder has to do for an operation. `backends/embedding.py` does it."""

    # Fill in `vector` and `embedder` beside each `text` or `query` of the request, or of its
    # `observations`.
    REQUEST = auto()
    # Afterwards, embed the notes or the facts whose text the handler has made up.
    NEW_NOTES = auto()
    NEW_FACTS = auto()
    # First embed the facts that lack a vector, and then the request's pattern or text.
    FACT_QUERY = auto()
    # Compare the request's `name` with those of the space's things, and fill in `likeness`.
    NAME = auto()


@dataclass(frozen=True, eq=False)
class Operation(Generic[Q, R]):
    """`path` is under /v1/spaces/{space}/, and `{id}` in it is the request's `id`.

    GET sends the request as query parameters, the other verbs as a JSON body. An id may be any text, so
    `subject/action` is always a POST, and `subject/{id}` never is.
    """

    name: str
    verb: Literal["GET", "POST", "PATCH"]
    path: str
    request: type[Q]
    response: Any
    access: Literal["read", "write"]
    summary: str
    embeds: Embeds | None = None

    def __post_init__(self) -> None:
        assert "/" not in self.path or (self.verb == "POST") != ("{id}" in self.path), "an id could hide it"

    @cached_property
    def adapter(self) -> TypeAdapter[R]:
        """Of the response, or of each of its items if it `streams`."""
        return TypeAdapter(get_args(self.response)[0] if self.streams else self.response)

    @cached_property
    def streams(self) -> bool:
        """Whether the response is an `Iterable`, whose items travel as JSON Lines."""
        return get_origin(self.response) is Iterable

    @property
    def gets_one(self) -> bool:
        """Whether it fetches by id, where Python's None is HTTP's 404."""
        return self.verb == "GET" and self.path.endswith("{id}")


@dataclass
class LatestStep:
    """Where a handle's observations have got to, so that an experience can link to its episode."""

    step_id: str | None = None
    stream: str | None = None


@dataclass(frozen=True)
class Scope:
    """What a handle sends with every call. `timezone` applies to a space that has stored none."""

    space: str
    settings: Settings
    timezone: str | None = None
    # It stays with the handle: it is not sent, and a copy for another space starts anew.
    latest: LatestStep = field(default_factory=LatestStep, init=False, compare=False, repr=False)
    # For the caller to see. A server makes a copy for each request, and sends these with the answer.
    warnings: list[str] = field(default_factory=list, init=False, compare=False, repr=False)


class Backend(Protocol):
    """Runs operations, here or on a server."""

    def call(self, operation: Operation[Q, R], scope: Scope, request: Q) -> R: ...

    def spaces(self) -> list[str]:
        """Those that hold something."""

    def close(self) -> None: ...


class Nothing(Request):
    pass


class ById(Request):
    id: Id


class Period(Request):
    """From `since`, up to but not including `until`."""

    since: Time | None = None
    until: Time | None = None

"""Request and result types of watching, and its operation."""

from collections.abc import AsyncGenerator, Generator
from datetime import datetime
from typing import Annotated, Literal, NamedTuple, Protocol, get_args

from pydantic import BeforeValidator, Field

from graphmem.core.models import Model, Request
from graphmem.core.operation import Operation
from graphmem.core.values import Share
from graphmem.episodic.episodes.schema import Episode
from graphmem.episodic.history.schema import Change
from graphmem.episodic.prediction.schema import Oddity

Kind = Literal["episode", "change", "growth", "unusual"]
KINDS: tuple[Kind, ...] = get_args(Kind)
ALERT_THRESHOLD = 0.75
MAX_CURSOR_CHARACTERS = 8_000
MAX_TIMEOUT_SECONDS = 366 * 86_400
EVENT_STREAM = "text/event-stream"


class Notification(Model):
    """One thing that happened in a space. Of `episode`, `change`, `node_type` and `oddity`, one is set."""

    _brief = ("kind", "time", "text")

    kind: Kind
    time: datetime
    label: str
    node_id: str
    text: str = Field(description="One line for a person")
    cursor: str = Field(description="Resumes just after this item")
    episode: Episode | None = None
    change: Change | None = None
    node_type: str | None = Field(default=None, description="Of the node that the graph has grown by")
    oddity: Oddity | None = None


class Watch(Request):
    kinds: Annotated[
        list[Kind],
        Field(min_length=1, max_length=16),
        BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    ] = Field(default=list(KINDS))
    after: str | None = Field(default=None, max_length=MAX_CURSOR_CHARACTERS, description="A cursor")
    timeout: float | None = Field(
        default=None, ge=0, le=MAX_TIMEOUT_SECONDS, description="End after so many seconds of silence"
    )
    threshold: Share = Field(default=ALERT_THRESHOLD, description="The least score of an `unusual` item")


class News(NamedTuple):
    """Some items, and the cursor after them."""

    items: list[Notification]
    cursor: str
    # More may be had at once.
    more: bool = False
    # The timeout has passed in silence.
    ended: bool = False


class Feed(Protocol):
    """The news after a cursor. The first has no items. One that stops before it has `ended` was cut off."""

    def __iter__(self) -> Generator[News, None, None]: ...

    def __aiter__(self) -> AsyncGenerator[News, None]: ...


WATCH: Operation[Watch, Feed] = Operation(
    "watch", "GET", "watch", Watch, Feed, "read", "What happens from now on, as Server-Sent Events"
)

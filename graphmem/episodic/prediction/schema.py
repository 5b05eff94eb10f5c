"""Request and result types of prediction and anomaly detection, and their operations."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from graphmem.core.models import Model, Request, Rows
from graphmem.core.operation import Operation, Period
from graphmem.core.times import Time
from graphmem.core.values import Id, Label
from graphmem.episodic.history.schema import Ranked


class Prediction(Model):
    """What is likely to come next, and what is expected here."""

    locations: Rows[Ranked] = Field(description="Where the stream goes next")
    events: Rows[Ranked] = Field(description="What happens next")
    entities: Rows[Ranked] = Field(description="What is expected here")


class Oddity(Model):
    """An alarm, an odd time or duration, a missed routine, a reading out of range, or a silent sensor."""

    _brief = ("time", "score", "reason")

    time: datetime = Field(description="When it began, or when a missed routine usually happens")
    label: str
    node_id: str
    kind: Literal["alarm", "time", "duration", "missed", "reading", "silent"]
    score: float = Field(description="From 0 to 1")
    reason: str

    @property
    def id(self) -> str:
        """The same as `node_id`."""
        return self.node_id


class Oddities(Model):
    items: Rows[Oddity]
    warning: str | None = Field(default=None, description="Why nothing could be judged")


class Predict(Request):
    after: Label | None = None
    at: Time | None = None
    stream: Id | None = None


class Unusual(Period):
    pass


PREDICT: Operation[Predict, Prediction] = Operation(
    "predict", "GET", "predict", Predict, Prediction, "read", "What is likely to come next"
)
UNUSUAL: Operation[Unusual, Oddities] = Operation(
    "unusual", "GET", "unusual", Unusual, Oddities, "read", "What was odd in a period, oddest first"
)

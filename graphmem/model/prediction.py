"""What usually happens, and what didn't."""

from datetime import datetime

from pydantic import Field

from graphmem.model.base import Model, Request, Rows
from graphmem.model.episodes import Period
from graphmem.model.operation import Operation
from graphmem.model.times import Time
from graphmem.model.values import Id, Label


class Ranked(Model):
    _brief = ("label", "count", "probability")

    label: str
    node_id: str
    count: int
    probability: float
    seconds: float | None = Field(
        default=None, description="Time spent in a usual place, or the typical delay before a predicted event"
    )

    @property
    def id(self) -> str:
        return self.node_id


class Prediction(Model):
    locations: Rows[Ranked] = Field(description="Where the stream goes next")
    events: Rows[Ranked] = Field(description="What happens next")
    entities: Rows[Ranked] = Field(description="What is expected here")


class Oddity(Model):
    time: datetime
    label: str
    score: float
    reason: str


class Predict(Request):
    after: Label | None = None
    at: Time | None = None
    stream: Id | None = None


class Unusual(Period):
    pass


PREDICT: Operation[Predict, Prediction] = Operation(
    "predict", "GET", "predict", Predict, Prediction, "read", "What is likely to come next"
)
UNUSUAL: Operation[Unusual, list[Oddity]] = Operation(
    "unusual", "GET", "unusual", Unusual, list[Oddity], "read", "What was odd in a period, oddest first"
)

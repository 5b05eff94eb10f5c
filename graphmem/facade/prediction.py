"""What usually happens, and what didn't."""

from graphmem.facade.handle import Handle
from graphmem.model.prediction import PREDICT, Prediction
from graphmem.model.times import TimeLike


class PredictionMethods(Handle):
    def predict(
        self, after: str | None = None, *, at: TimeLike | None = None, stream: str | None = None
    ) -> Prediction:
        """The likely next locations and events, and the entities that are expected here."""
        return self._call(PREDICT, after=after, at=at, stream=stream)

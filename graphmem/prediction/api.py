"""What usually happens, and what didn't."""

import warnings

from graphmem.core.handle import Handle
from graphmem.core.models import Rows
from graphmem.core.times import TimeLike
from graphmem.prediction.schema import PREDICT, UNUSUAL, Oddity, Prediction


class PredictionMethods(Handle):
    def predict(
        self, after: str | None = None, *, at: TimeLike | None = None, stream: str | None = None
    ) -> Prediction:
        """The likely next locations and events, and the entities that are expected here.

        `after` asks what usually follows an event, an entity's events or a location, instead of the
        present. `at` uses only what was observed by then, and favours that time of day.
        """
        return self._connection.call(PREDICT, after=after, at=at, stream=stream)

    def unusual(self, since: TimeLike | None = None, until: TimeLike | None = None) -> Rows[Oddity]:
        """Rare events, odd hours, abnormal durations and missed routines, oddest first.

        With too little history it warns, and returns an empty list.
        """
        found = self._connection.call(UNUSUAL, since=since, until=until)
        if found.warning:
            warnings.warn(found.warning, stacklevel=2)
        return found.items

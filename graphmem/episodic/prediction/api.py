"""Public methods of prediction and anomaly detection: predict and unusual."""

import warnings

from graphmem.core.handle import Handle
from graphmem.core.models import Rows
from graphmem.core.times import TimeLike
from graphmem.episodic.prediction.schema import PREDICT, UNUSUAL, Oddity, Prediction


class PredictionMethods(Handle):
    """The methods of `Memory` that predict what comes next and find anomalies."""

    def predict(
        self, after: str | None = None, *, at: TimeLike | None = None, stream: str | None = None
    ) -> Prediction:
        """Predict the next locations and events, and the entities that are expected here.

        Args:
            after: Ask what usually follows this event, entity's events or location, instead of the present.
            at: Use only what was observed by then, and favour that time of day.
            stream: The stream to predict for. By default "default", or without one the latest stream; with
                `after`, all streams.

        Returns:
            Ranked `locations`, `events` and `entities`, at most 20 of each; none if `after` is unknown.
        """
        return self._connection.call(PREDICT, after=after, at=at, stream=stream)

    def unusual(self, since: TimeLike | None = None, until: TimeLike | None = None) -> Rows[Oddity]:
        """Find alarms, rare events, odd hours and durations, missed routines, odd readings and silences.

        Each local day is judged against the 56 days before it, and needs observations on 5 of them. If no day
        has that, it issues a `UserWarning` and finds only alarms, such as smoke or a leak.

        Args:
            since: The start of the period; by default unbounded, which is slow for a long history.
            until: The end of the period, exclusive; by default unbounded.

        Returns:
            The oddities whose score reaches the setting `unusual_threshold`, oddest first. They began in
            the period, or were still going on in it.
        """
        found = self._connection.call(UNUSUAL, since=since, until=until)
        if found.warning:
            warnings.warn(found.warning, stacklevel=2)
        return found.items

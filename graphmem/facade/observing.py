"""Reporting what the agent observes."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, cast

from numpy.typing import ArrayLike

from graphmem.facade.batches import in_chunks
from graphmem.facade.handle import Handle
from graphmem.model.episodes import FREEZE, GET_FRAME, Episode, Frame
from graphmem.model.errors import InvalidInput
from graphmem.model.observation import OBSERVE, BatchResult, Observation, Observations, StepResult
from graphmem.model.times import TimeLike

Named = str | Mapping[str, Any]
_MAY_BE_GAPS = (float, datetime)


class ObservingMethods(Handle):
    def observe(
        self,
        /,
        *,
        id: str | None = None,
        time: TimeLike | None = None,
        end_time: TimeLike | None = None,
        stream: str | None = None,
        location: Named | None = None,
        entities: Sequence[Named] | None = None,
        events: Sequence[Named] | None = None,
        actor: str | None = None,
        text: str | None = None,
        vector: ArrayLike | None = None,
        properties: Mapping[str, Any] | None = None,
        auto_freeze: bool = True,
        **other: Any,
    ) -> StepResult:
        """Add one observation to its stream's frame. It is durable when this returns.

        An entity is a label, or a dict with any of label, guid, category, state, confidence,
        position, properties, location, track and present. An `id` is applied once, so a resend is safe.
        """
        fields = {
            "id": id,
            "time": time,
            "end_time": end_time,
            "stream": stream,
            "location": location,
            "entities": entities,
            "events": events,
            "actor": actor,
            "text": text,
            "vector": vector,
            "properties": properties,
            "auto_freeze": auto_freeze,
        }
        observation = Observation._parse({k: v for k, v in fields.items() if v is not None} | other)
        result = cast(StepResult, self._send(OBSERVE, Observations.model_construct(observation)))
        self._reached(result.step_id, observation.stream)
        return result

    def observe_many(
        self, observations: Iterable[Mapping[str, Any]], *, auto_freeze: bool = True
    ) -> BatchResult:
        """As `observe` for each, and much faster. The form of all is checked before any is written."""
        if hasattr(observations, "columns"):
            raise InvalidInput('give a table as its rows: table.to_dict("records")')

        def send(chunk: list[Observation]) -> BatchResult:
            if not auto_freeze:
                chunk = [observation.model_copy(update={"auto_freeze": False}) for observation in chunk]
            result = cast(BatchResult, self._send(OBSERVE, Observations.model_construct(chunk)))
            self._reached(result.step_id, chunk[-1].stream)
            return result

        results = in_chunks(observations, Observation, send, _without_gaps)
        return BatchResult(
            observed=sum(result.observed for result in results),
            duplicates=sum(result.duplicates for result in results),
            frozen=sum(result.frozen for result in results),
            step_id=results[-1].step_id if results else None,
        )

    def frame(self, stream: str | None = None) -> Frame | None:
        """The stream's open frame, or None if it is empty."""
        return self._call(GET_FRAME, stream=stream)

    def freeze(self, stream: str | None = None) -> Episode | None:
        """Close the open frame now. Returns the episode made from it, or None if it was empty."""
        episode = self._call(FREEZE, stream=stream)
        if episode is not None and episode.stream == self._scope.latest.stream:
            self._scope.latest.step_id = None
        return episode

    def _reached(self, step_id: str | None, stream: str) -> None:
        if step_id is not None:
            self._scope.latest.step_id, self._scope.latest.stream = step_id, stream


def _without_gaps(row: Any) -> Any:
    """pandas spells an empty cell NaN or NaT. An empty time stays an error, since it would mean now."""
    if not isinstance(row, dict):
        return row
    gaps = [name for name, value in row.items() if isinstance(value, _MAY_BE_GAPS) and value != value]
    return {name: value for name, value in row.items() if name not in gaps or name == "time"} if gaps else row

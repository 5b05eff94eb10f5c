"""Reporting what the agent observes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

from numpy.typing import ArrayLike

from graphmem.facade.batches import in_chunks
from graphmem.facade.handle import Handle
from graphmem.model.episodes import FREEZE, GET_FRAME, Episode, Frame
from graphmem.model.observation import OBSERVE, BatchResult, Observation, Observations, StepResult
from graphmem.model.times import TimeLike

Named = str | Mapping[str, Any]


class ObservingMethods(Handle):
    def observe(
        self,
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
        return cast(StepResult, self._send(OBSERVE, Observations.model_construct(observation)))

    def observe_many(
        self, observations: Iterable[Mapping[str, Any]], *, auto_freeze: bool = True
    ) -> BatchResult:
        """As `observe` for each, and much faster. All are checked before any is written."""

        def send(chunk: list[Observation]) -> BatchResult:
            if not auto_freeze:
                chunk = [observation.model_copy(update={"auto_freeze": False}) for observation in chunk]
            return cast(BatchResult, self._send(OBSERVE, Observations.model_construct(chunk)))

        results = in_chunks(observations, Observation, send)
        return BatchResult(
            observed=sum(result.observed for result in results),
            duplicates=sum(result.duplicates for result in results),
            frozen=sum(result.frozen for result in results),
        )

    def frame(self, stream: str | None = None) -> Frame | None:
        """The stream's open frame, or None if it is empty."""
        return self._call(GET_FRAME, stream=stream)

    def freeze(self, stream: str | None = None) -> Episode | None:
        """Close the open frame now. Returns the episode made from it, or None if it was empty."""
        return self._call(FREEZE, stream=stream)

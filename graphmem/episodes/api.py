"""Reporting what the agent observes."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, cast

from numpy.typing import ArrayLike

from graphmem.core.batches import in_chunks
from graphmem.core.errors import InvalidInput
from graphmem.core.handle import Handle, fields_of
from graphmem.core.models import Rows
from graphmem.core.times import TimeLike
from graphmem.episodes.schema import (
    ADJACENT_EPISODE,
    COUNT_EPISODES,
    FREEZE,
    GET_EPISODE,
    GET_FRAME,
    LIST_EPISODES,
    OBSERVE,
    STORE_EPISODE,
    BatchResult,
    Episode,
    Frame,
    Observation,
    Observations,
    StepResult,
)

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
        result = cast(StepResult, self._connection.send(OBSERVE, Observations.model_construct(observation)))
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
            result = cast(BatchResult, self._connection.send(OBSERVE, Observations.model_construct(chunk)))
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
        return self._connection.call(GET_FRAME, stream=stream)

    def freeze(self, stream: str | None = None) -> Episode | None:
        """Close the open frame now. Returns the episode made from it, or None if it was empty."""
        episode = self._connection.call(FREEZE, stream=stream)
        if episode is not None and episode.stream == self._connection.scope.latest.stream:
            self._connection.scope.latest.step_id = None
        return episode

    def _reached(self, step_id: str | None, stream: str) -> None:
        if step_id is not None:
            self._connection.scope.latest.step_id, self._connection.scope.latest.stream = step_id, stream


def _without_gaps(row: Any) -> Any:
    """pandas spells an empty cell NaN or NaT. An empty time stays an error, since it would mean now."""
    if not isinstance(row, dict):
        return row
    gaps = [name for name, value in row.items() if isinstance(value, _MAY_BE_GAPS) and value != value]
    return {name: value for name, value in row.items() if name not in gaps or name == "time"} if gaps else row


class Episodes(Handle):
    """Frozen episodes. Lists are by start time, and `limit` and `offset` page them."""

    def store(self, episode: Episode) -> Episode:
        """Store an episode that you built. It can be recalled, but counts no visit and no event."""
        return self._connection.call(STORE_EPISODE, **fields_of(episode))

    def get(self, id: str) -> Episode | None:
        return self._connection.call(GET_EPISODE, id=id)

    def count(self) -> int:
        return self._connection.call(COUNT_EPISODES)

    def list_all(
        self,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
        *,
        location: str | None = None,
        stream: str | None = None,
        order: Literal["oldest", "newest"] = "oldest",
        limit: int | None = None,
        offset: int = 0,
    ) -> Rows[Episode]:
        """Those that start in the period."""
        return self._connection.rows(
            LIST_EPISODES,
            since=since,
            until=until,
            location=location,
            stream=stream,
            order=order,
            limit=limit,
            offset=offset,
        )

    def list_by_location(self, label: str, *, limit: int | None = None, offset: int = 0) -> Rows[Episode]:
        """Those that mostly happened there, oldest first."""
        return self.list_all(location=label, limit=limit, offset=offset)

    def list_recent(
        self, n: int = 10, *, location: str | None = None, stream: str | None = None, offset: int = 0
    ) -> Rows[Episode]:
        """Newest first."""
        return self._connection.rows(
            LIST_EPISODES, order="newest", location=location, stream=stream, limit=n, offset=offset
        )

    def before(self, id: str) -> Episode | None:
        """The episode that came before this one in its stream."""
        return self._connection.call(ADJACENT_EPISODE, id=id, side="before")

    def after(self, id: str) -> Episode | None:
        """The episode that came after this one in its stream."""
        return self._connection.call(ADJACENT_EPISODE, id=id, side="after")

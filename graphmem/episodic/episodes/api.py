"""Public methods of observations and episodes: observe, freeze, list and store."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, cast

from numpy.typing import ArrayLike

from graphmem.core.batches import in_chunks
from graphmem.core.errors import InvalidInput
from graphmem.core.handle import Handle, fields_of
from graphmem.core.models import Rows
from graphmem.core.times import TimeLike
from graphmem.episodic.episodes.schema import (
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
    """The methods of `Memory` that report observations and close frames."""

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
        pose: ArrayLike | Mapping[str, float] | None = None,
        view: Mapping[str, Any] | Sequence[Sequence[float]] | None = None,
        caused_by: str | None = None,
        **other: Any,
    ) -> StepResult:
        """Add one observation to its stream's open frame. It is durable when this returns.

        Args:
            id: Applied once, so a resend is safe. It is also the id of the note that `text` makes.
            time: When it happened; by default now.
            end_time: When it ended, if it lasted.
            stream: The sequence that it belongs to, such as one robot or conversation; by default "default".
            location: A label, or a dict of label and guid; by default where the stream last was.
            entities: Up to 1,000 labels, or dicts with a label or guid and any of category, state,
                confidence, position, properties, location, track and present. A dict with a category and a
                position, and no label or guid, is a detection, which is matched with the known instances.
            events: Up to 1,000 labels, or dicts of label and event_type.
            actor: Who spoke or acted. It becomes an entity.
            text: Up to 1,000,000 characters, which become a note.
            vector: Your own features of what was observed, for `recall(vector=…)`; up to 8,192 numbers.
            properties: Any JSON data to keep with it.
            auto_freeze: False stops this observation from ending the episode.
            pose: The observer's [x, y, yaw], or a dict of x, y, z and yaw, in the map frame, in metres and
                radians. It gives the location, unless you do.
            view: The sensor's `range` and `fov`, or a polygon. What is missed there repeatedly has vanished.
            caused_by: What made it happen: an earlier observation's id, or else the name of an event or
                entity. An unknown name becomes an event.
            **other: `embedder`, the name of what made `vector`. Any other keyword is refused.

        Returns:
            The episode that it closed, if any (`frozen`), its `surprise` from 0 to 1, what was `unexpected`,
            the changes noticed (`events`), its `note_id`, and whether it was a `duplicate`.

        Raises:
            InvalidInput: It is empty, has an unknown field or ends before it starts, or `vector` differs in
                size from the space's, or its detections do in their dimensions.
            Ambiguous: A label without a guid names several things.
            Conflict: `id` was already used for other content.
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
            "pose": pose,
            "view": view,
            "caused_by": caused_by,
        }
        observation = Observation._parse({k: v for k, v in fields.items() if v is not None} | other)
        result = cast(StepResult, self._connection.send(OBSERVE, Observations.model_construct(observation)))
        self._reached(result.step_id, observation.stream)
        return result

    def observe_many(
        self, observations: Iterable[Mapping[str, Any]], *, auto_freeze: bool = True
    ) -> BatchResult:
        """Add observations in order, much faster than by `observe`.

        The form of all is checked before any is written. They are then committed up to 1,000 at a time, and
        an error's `committed` says how many were stored before it.

        Args:
            observations: Dicts of the arguments of `observe`. A field that is NaN or NaT counts as left out,
                except `time`. Give a DataFrame as `table.to_dict("records")`.
            auto_freeze: False stops all of them from ending an episode.

        Returns:
            How many were `observed`, how many were `duplicates`, and how many episodes were `frozen`.

        Raises:
            InvalidInput: An item is not a valid observation.
            Ambiguous: A label without a guid names several things.
            Conflict: An id was already used for other content.
        """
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
        """Get a stream's open frame: the episode in the making.

        Args:
            stream: The stream's name; by default "default".

        Returns:
            The frame, or None if it is empty.
        """
        return self._connection.call(GET_FRAME, stream=stream)

    def freeze(self, stream: str | None = None) -> Episode | None:
        """Close a stream's open frame now, and make an episode of it.

        Args:
            stream: The stream's name; by default "default".

        Returns:
            The episode, or None if the frame was empty.
        """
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
    """`mem.episodes`: the frozen episodes of a space. Open frames are not among them."""

    def store(self, episode: Episode) -> Episode:
        """Store an episode that you built. It can be recalled, but counts no visit and no event.

        Args:
            episode: Without an `episode_id` it is given one. With one, a resend is safe.

        Returns:
            The episode as stored.

        Raises:
            InvalidInput: It ends before it starts, or an event's count is over 1,000.
            Ambiguous: A label without a guid names several things.
            Conflict: Its id belongs to something else.
        """
        return self._connection.call(STORE_EPISODE, **fields_of(episode))

    def get(self, id: str) -> Episode | None:
        """Get one episode.

        Args:
            id: Its `episode_id`.

        Returns:
            The episode, or None if there is none with that id.
        """
        return self._connection.call(GET_EPISODE, id=id)

    def count(self) -> int:
        """Count the episodes.

        Returns:
            The number of frozen episodes in all streams.
        """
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
        overlap: bool = False,
    ) -> Rows[Episode]:
        """List the episodes that start in a period.

        Args:
            since: The start of the period; by default unbounded.
            until: The end of the period, exclusive; by default unbounded.
            location: Only those that mostly happened there, by label, guid or node id.
            stream: Only those of this stream; by default all streams.
            order: Whether the "oldest" or the "newest" comes first.
            limit: The most to return; by default all.
            offset: How many to skip first.
            overlap: Also list those that began before the period and reach into it.

        Returns:
            The episodes, by start time.
        """
        return self._connection.rows(
            LIST_EPISODES,
            overlap=overlap,
            since=since,
            until=until,
            location=location,
            stream=stream,
            order=order,
            limit=limit,
            offset=offset,
        )

    def list_by_location(self, label: str, *, limit: int | None = None, offset: int = 0) -> Rows[Episode]:
        """List the episodes that mostly happened in a location.

        Args:
            label: The location's label, guid or node id.
            limit: The most to return; by default all.
            offset: How many to skip first.

        Returns:
            The episodes, oldest first; none if the location is unknown.
        """
        return self.list_all(location=label, limit=limit, offset=offset)

    def list_recent(
        self, n: int = 10, *, location: str | None = None, stream: str | None = None, offset: int = 0
    ) -> Rows[Episode]:
        """List the latest episodes.

        Args:
            n: The most to return.
            location: Only those that mostly happened there, by label, guid or node id.
            stream: Only those of this stream; by default all streams.
            offset: How many to skip first.

        Returns:
            The episodes, newest first.
        """
        return self._connection.rows(
            LIST_EPISODES, order="newest", location=location, stream=stream, limit=n, offset=offset
        )

    def before(self, id: str) -> Episode | None:
        """Get the episode that came before another in its stream.

        Args:
            id: The `episode_id` to step back from.

        Returns:
            The previous episode, or None if there is none.

        Raises:
            NotFound: No episode has that id.
        """
        return self._connection.call(ADJACENT_EPISODE, id=id, side="before")

    def after(self, id: str) -> Episode | None:
        """Get the episode that came after another in its stream.

        Args:
            id: The `episode_id` to step on from.

        Returns:
            The next episode, or None if there is none.

        Raises:
            NotFound: No episode has that id.
        """
        return self._connection.call(ADJACENT_EPISODE, id=id, side="after")

"""Public methods of world state: where, timeline, contents and changes."""

from graphmem.core.handle import Handle
from graphmem.core.models import Rows
from graphmem.core.times import TimeLike
from graphmem.world.schema import (
    CHANGES,
    CONTENTS,
    DEFAULT_HISTORY,
    TIMELINE,
    WHERE,
    Change,
    Occurrence,
    Stay,
    Whereabouts,
)


class WorldMethods(Handle):
    """The methods of `Memory` that answer exact questions. Each includes the open frames."""

    def where(self, entity: str, at: TimeLike | None = None, *, limit: int = DEFAULT_HISTORY) -> Whereabouts:
        """Find where an entity is, has been and usually is.

        Args:
            entity: Its label, alias, guid or node id.
            at: Answer as of this time; by default the latest state.
            limit: The most stays in `history`.

        Returns:
            Its `last` stay (None if it was never placed), its `state`, its latest stays (`history`), its
            `usual` places by time spent, and its likely `next` places.

        Raises:
            NotFound: No entity has that name.
            Ambiguous: Several entities have it.
        """
        return self._connection.call(WHERE, entity=entity, at=at, limit=limit)

    def timeline(
        self,
        entity: str | None = None,
        *,
        event: str | None = None,
        state: str | float | None = None,
        location: str | None = None,
        stream: str | None = None,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
        limit: int | None = None,
    ) -> Rows[Occurrence]:
        """List the occurrences that match every filter.

        An occurrence is one observation, with the repeats that changed nothing.

        Args:
            entity: Only those with this entity, by label, alias, guid or node id.
            event: Only those with this event, whether it was stated or noticed.
            state: Only those in which `entity`, or without it any entity, had this state or reading.
            location: Only those in this location, or in anything PART_OF it.
            stream: Only those of this stream.
            since: The start of the period; by default unbounded.
            until: The end of the period, exclusive; by default unbounded.
            limit: The most to return; by default all.

        Returns:
            The occurrences, newest first; none if a name is unknown.
        """
        return self._connection.rows(
            TIMELINE,
            entity=entity,
            event=event,
            state=state,
            location=location,
            stream=stream,
            since=since,
            until=until,
            limit=limit,
        )

    def contents(self, location: str, at: TimeLike | None = None) -> Rows[Stay]:
        """List the entities that are in a location, or in anything PART_OF it.

        Args:
            location: Its label, alias, guid or node id.
            at: Answer as of this time; by default the latest state.

        Returns:
            The stay of each entity there.

        Raises:
            NotFound: No location has that name.
        """
        return self._connection.rows(CONTENTS, location=location, at=at)

    def changes(
        self, location: str | None = None, since: TimeLike | None = None, until: TimeLike | None = None
    ) -> Rows[Change]:
        """List what appeared, vanished, moved or changed state.

        Args:
            location: Only changes in, into or out of this location and its parts; by default anywhere.
            since: The start of the period; by default unbounded.
            until: The end of the period, exclusive; by default unbounded.

        Returns:
            The changes, oldest first.

        Raises:
            NotFound: No location has that name.
        """
        return self._connection.rows(CHANGES, location=location, since=since, until=until)

"""Public methods of history: where, timeline, contents, changes, spans and measure."""

from graphmem.core.geometry import PointLike
from graphmem.core.handle import Handle
from graphmem.core.models import Rows
from graphmem.core.times import TimeLike
from graphmem.episodic.history.schema import (
    CHANGES,
    CONTENTS,
    DEFAULT_HISTORY,
    DEFINE_STATE,
    MEASURE,
    SPANS,
    TIMELINE,
    WHERE,
    Change,
    Every,
    Grouping,
    Measurement,
    Occurrence,
    Span,
    Stay,
    Whereabouts,
)


class HistoryMethods(Handle):
    """The methods of `Memory` that answer exact questions. Each includes the open frames."""

    def where(
        self,
        entity: str,
        at: TimeLike | None = None,
        *,
        limit: int = DEFAULT_HISTORY,
        nearest: PointLike | None = None,
    ) -> Whereabouts:
        """Find where an entity is, has been and usually is.

        Args:
            entity: Its label, alias, guid or node id, or the category of an instance.
            at: Answer as of this time; by default the latest state.
            limit: The most stays in `history`.
            nearest: A point. Of the entities with that name or category, it picks the nearest.

        Returns:
            Its `last` stay (None if it was never placed), its `state`, its latest stays (`history`), its
            `usual` places by time spent, and its likely `next` places.

        Raises:
            NotFound: No entity has that name, or with `nearest`, none of them has a position.
            Ambiguous: Several entities have it.
        """
        return self._connection.call(WHERE, entity=entity, at=at, limit=limit, nearest=nearest)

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

    def spans(
        self,
        entity: str | None = None,
        *,
        event: str | None = None,
        location: str | None = None,
        state: str | None = None,
        stream: str | None = None,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
        above: float | None = None,
        below: float | None = None,
        bridge_seconds: float = 0,
        now: TimeLike | None = None,
    ) -> Rows[Span]:
        """List the intervals of states, events or visits that match every filter.

        A state lasts until a different one, an event until its `end_time`, and a visit until the next.

        Args:
            entity: Only this entity's. Alone it means its readings, else its states, else its firings or
                stays.
            event: Only this event's.
            location: Only those in this location or its parts. Alone it means the visits there.
            state: Only this state's, whether reported, defined by `define_state`, or an everyday word.
            stream: Only what this stream observed.
            since: The start of the period; by default unbounded.
            until: The end of the period, exclusive; by default unbounded.
            above: Make spans of the times when readings were above this.
            below: Make spans of the times when readings were below this.
            bridge_seconds: A shorter pause doesn't end a span.
            now: Nothing later has happened; by default the clock.

        Returns:
            The spans, oldest first, cut to the period. `end` is None for one that still lasts.

        Raises:
            NotFound: No entity, event or location has that name.
            InvalidInput: The filters contradict each other, or the answer would pass 500,000 rows.
        """
        return self._connection.rows(
            SPANS,
            entity=entity,
            event=event,
            location=location,
            state=state,
            stream=stream,
            since=since,
            until=until,
            above=above,
            below=below,
            bridge_seconds=bridge_seconds,
            now=now,
        )

    def measure(
        self,
        entity: str | None = None,
        *,
        event: str | None = None,
        location: str | None = None,
        state: str | None = None,
        stream: str | None = None,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
        above: float | None = None,
        below: float | None = None,
        bridge_seconds: float = 0,
        every: Every | None = None,
        by: Grouping | None = None,
        merge: bool = False,
        ongoing: bool = False,
        now: TimeLike | None = None,
    ) -> Rows[Measurement]:
        """Count and time what `spans` would list, and give the figures of readings.

        A span counts where it starts, and its time is cut at the borders of periods.

        Args:
            entity: Only this entity's. Alone it means its readings, else its states, else its firings or
                stays.
            event: Only this event's.
            location: Only those in this location or its parts. Alone it means the visits there.
            state: Only this state's, whether reported, defined by `define_state`, or an everyday word.
            stream: Only what this stream observed.
            since: The start of the period; by default unbounded.
            until: The end of the period, exclusive; by default unbounded.
            above: Make spans of the times when readings were above this.
            below: Make spans of the times when readings were below this.
            bridge_seconds: A shorter pause doesn't end a span.
            every: One row for each local "hour", "day", "week" (from Monday) or "month".
            by: One row for each "entity", "event", "location", "state", "weekday" or "hour" of the day.
            merge: Time in which a row's spans overlap counts once, and not once for each.
            ongoing: A span counts in every period that it reaches into, and not only where it starts.
            now: Nothing later has happened; by default the clock.

        Returns:
            A row for each period and key that something fell in; without `every` and `by`, always one row.

        Raises:
            NotFound: No entity, event or location has that name.
            InvalidInput: The filters contradict each other, or the answer would pass 500,000 rows.
        """
        return self._connection.rows(
            MEASURE,
            entity=entity,
            event=event,
            location=location,
            state=state,
            stream=stream,
            since=since,
            until=until,
            above=above,
            below=below,
            bridge_seconds=bridge_seconds,
            every=every,
            by=by,
            merge=merge,
            ongoing=ongoing,
            now=now,
        )

    def define_state(
        self,
        entity: str,
        name: str,
        *,
        above: float | None = None,
        below: float | None = None,
        bridge_seconds: float = 0,
    ) -> None:
        """Name a range of an entity's readings. The name then works wherever a state does, for the past too.

        Args:
            entity: Its label, alias, guid or node id. One that is unknown is made.
            name: The state, such as "running". A rule of that name is replaced.
            above: It holds while readings are above this.
            below: It holds while readings are below this.
            bridge_seconds: A shorter pause doesn't end it.

        Raises:
            InvalidInput: Neither `above` nor `below` is given, or no reading could keep to both.
            Ambiguous: Several entities have that name.
        """
        self._connection.call(
            DEFINE_STATE, entity=entity, name=name, above=above, below=below, bridge_seconds=bridge_seconds
        )

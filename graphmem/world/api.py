"""Exact questions about the world. Each includes the open frames."""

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
    def where(self, entity: str, at: TimeLike | None = None, *, limit: int = DEFAULT_HISTORY) -> Whereabouts:
        """An entity's last stay, its latest `limit` stays, its usual places and its likely next one."""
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
        """The occurrences that match every filter, newest first."""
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
        """The stay of each entity that is in the location, or in anything PART_OF it."""
        return self._connection.rows(CONTENTS, location=location, at=at)

    def changes(
        self, location: str | None = None, since: TimeLike | None = None, until: TimeLike | None = None
    ) -> Rows[Change]:
        """What appeared, vanished, moved or changed state there, or anywhere, oldest first."""
        return self._connection.rows(CHANGES, location=location, since=since, until=until)

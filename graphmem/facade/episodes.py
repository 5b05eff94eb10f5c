"""`mem.episodes`."""

from typing import Literal

from graphmem.facade.handle import Handle, fields_of
from graphmem.model.base import Rows
from graphmem.model.episodes import (
    ADJACENT_EPISODE,
    COUNT_EPISODES,
    GET_EPISODE,
    LIST_EPISODES,
    STORE_EPISODE,
    Episode,
)
from graphmem.model.times import TimeLike


class Episodes(Handle):
    """Frozen episodes. Lists are by start time, and `limit` and `offset` page them."""

    def store(self, episode: Episode) -> Episode:
        """Store an episode that you built. It can be recalled, but counts no visit and no event."""
        return self._call(STORE_EPISODE, **fields_of(episode))

    def get(self, id: str) -> Episode | None:
        return self._call(GET_EPISODE, id=id)

    def count(self) -> int:
        return self._call(COUNT_EPISODES)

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
        return self._rows(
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
        return self._rows(
            LIST_EPISODES, order="newest", location=location, stream=stream, limit=n, offset=offset
        )

    def before(self, id: str) -> Episode | None:
        """The episode that came before this one in its stream."""
        return self._call(ADJACENT_EPISODE, id=id, side="before")

    def after(self, id: str) -> Episode | None:
        """The episode that came after this one in its stream."""
        return self._call(ADJACENT_EPISODE, id=id, side="after")

"""Looking after a space as a whole."""

from typing import Literal

from graphmem.facade.handle import Handle
from graphmem.model.base import Rows
from graphmem.model.graph import GROWTH, STATS, Growth, Stats
from graphmem.model.times import TimeLike
from graphmem.model.upkeep import CHECK, ERASE, FORGET, REFRESH, Checked, Forgotten, Refreshed


class UpkeepMethods(Handle):
    def stats(self) -> Stats:
        return self._call(STATS)

    def growth(
        self,
        every: Literal["hour", "day", "week", "month"] = "day",
        *,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
    ) -> Rows[Growth]:
        """Running totals of nodes and edges by type, for each local period in which the graph grew."""
        return self._rows(GROWTH, every=every, since=since, until=until)

    def forget(
        self,
        *,
        note: str | None = None,
        episode: str | None = None,
        fact: str | None = None,
        entity: int | str | None = None,
        stream: str | None = None,
        actor: str | None = None,
        before: TimeLike | None = None,
        dry_run: bool = False,
    ) -> Forgotten:
        """Remove one kind of target and what derives from it, and correct the graph's counts."""
        return self._call(
            FORGET,
            note=note,
            episode=episode,
            fact=fact,
            entity=entity,
            stream=stream,
            actor=actor,
            before=before,
            dry_run=dry_run,
        )

    def erase(self) -> None:
        """Empty the whole space. This can't be undone."""
        self._call(ERASE)

    def check(self) -> Checked:
        """Check the stored graph's invariants, recounting everything from the observations."""
        return self._call(CHECK)

    def refresh(self) -> Refreshed:
        """Take in edits that were made with Cypher, and have every worker reload the space."""
        return self._call(REFRESH)

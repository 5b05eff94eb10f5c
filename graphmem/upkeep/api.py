"""Looking after a space as a whole."""

from graphmem.core.handle import Handle
from graphmem.core.times import TimeLike
from graphmem.upkeep.schema import CHECK, ERASE, FORGET, REFRESH, Checked, Forgotten, Refreshed


class UpkeepMethods(Handle):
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
        return self._connection.call(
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
        self._connection.call(ERASE)

    def check(self) -> Checked:
        """Check the stored graph's invariants, recounting everything from the observations."""
        return self._connection.call(CHECK)

    def refresh(self) -> Refreshed:
        """Take in edits that were made with Cypher, and have every worker reload the space."""
        return self._connection.call(REFRESH)

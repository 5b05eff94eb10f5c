"""Public methods of upkeep: forget, erase, check and refresh."""

from graphmem.core.handle import Handle
from graphmem.core.times import TimeLike
from graphmem.upkeep.schema import CHECK, ERASE, FORGET, REFRESH, Checked, Forgotten, Refreshed


class UpkeepMethods(Handle):
    """The methods of `Memory` that remove data and keep a space consistent."""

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
        text: str | None = None,
        key: str | None = None,
        dry_run: bool = False,
        purge: bool = False,
    ) -> Forgotten:
        """Remove one target and what derives from it, and correct the graph's counts.

        Give exactly one target. This can't be undone, and resending a forgotten `id` brings nothing back.

        Args:
            note: A note's id. The observation that carried it goes too.
            episode: An episode's id. Its observations, notes and experiences go too.
            fact: A fact's id.
            entity: An entity's name, guid or integer id. Its sightings and facts go too, and so do the notes
                and events that are about it or name it.
            stream: A stream's name. All of it goes, with its open frame.
            actor: An actor's name. That actor's observations and notes go.
            before: Observations and notes from before this time go, and facts and experiences stored before
                it.
            text: Words. The notes and facts that hold every one of them go, whoever said them. A word counts
                whole, in any case, order and number, and with any accents. The result lists the notes in
                `note_ids`, and the turns beside them, which stay, in `nearby_note_ids`.
            key: A key. Its note goes, with those that it replaced, and the key can be used again.
            dry_run: Count what would go, but remove nothing.
            purge: Also remove the notes' ids and the rows' tombstones, so that they can be sent again.
                Without a target, it removes the tombstones of whatever was forgotten before.

        Returns:
            How many of each kind went, or would go. An unknown stream, actor or key is not an error.

        Raises:
            InvalidInput: There is no target, or more than one.
            NotFound: The note, episode, fact or entity is unknown.
            Ambiguous: `entity` or `actor` names several entities.
        """
        return self._connection.call(
            FORGET,
            note=note,
            episode=episode,
            fact=fact,
            entity=entity,
            stream=stream,
            actor=actor,
            before=before,
            text=text,
            key=key,
            dry_run=dry_run,
            purge=purge,
        )

    def erase(self) -> None:
        """Empty the whole space. This can't be undone."""
        self._connection.call(ERASE)

    def check(self) -> Checked:
        """Check the stored graph's invariants, recounting everything from the observations.

        Returns:
            Whether it is `ok`, the `problems` found, and the numbers of `nodes` and `edges`.
        """
        return self._connection.call(CHECK)

    def refresh(self) -> Refreshed:
        """Take in edits that were made with Cypher, save the indexes anew, and have every worker reload.

        Returns:
            How many edits to `nodes` and `edges` were taken in.
        """
        return self._connection.call(REFRESH)

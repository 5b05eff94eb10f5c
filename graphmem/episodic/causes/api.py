"""Public methods of causes and routines: learn, causes, why, routines and name_routine."""

from graphmem.core.handle import Handle
from graphmem.core.models import Rows
from graphmem.core.times import TimeLike
from graphmem.episodic.causes.schema import (
    CAUSES,
    LEARN,
    NAME_ROUTINE,
    ROUTINES,
    WHY,
    Cause,
    Explanation,
    Learned,
    Routine,
)


class CauseMethods(Handle):
    """The methods of `Memory` that learn and tell causes and routines."""

    def learn(self, *, dry_run: bool = False) -> Learned:
        """Learn causes and routines from the history, and drop those that no longer hold.

        The daily cycle of `maintain` calls it. What was stated or recorded stays as it is.

        Args:
            dry_run: Report what would be learned, but change nothing.

        Returns:
            How many learned `causes` and `routines` there are, and how many were `added` and `removed`.

        Raises:
            Conflict: The history was rewritten under it three times in a row.
        """
        return self._connection.call(LEARN, dry_run=dry_run)

    def causes(self, effect: str | None = None, *, cause: str | None = None) -> Rows[Cause]:
        """List what is known to cause what: recorded, stated or inferred by `learn`.

        Args:
            effect: Only the causes of this event, or of this entity's changes.
            cause: Only the effects of this event, or of this entity and its changes.

        Returns:
            Each with its `cause`, `effect`, `origin`, `confidence`, `delay_seconds` and `count`.

        Raises:
            NotFound: No event or entity has that name.
        """
        return self._connection.rows(CAUSES, effect=effect, cause=cause)

    def why(self, event: str, at: TimeLike | None = None) -> Explanation:
        """Explain one occurrence of an event.

        Args:
            event: An event's label, or an entity's for any of its changes.
            at: The occurrence within a minute of this time, or else the last before it; by default the last.

        Returns:
            The `cause`, which is None if nothing explains it, the cause's `time`, its `origin` ("recorded",
            "stated" or "inferred"), the `evidence` for an inferred one, and the `chain` of causes behind it.

        Raises:
            NotFound: No event or entity has that name.
        """
        return self._connection.call(WHY, event=event, at=at)

    def routines(self) -> Rows[Routine]:
        """List the routines that `learn` has found, commonest first.

        Returns:
            Each with its `label`, `steps`, usual `start`, `weekdays` and `occurrences`.
        """
        return self._connection.rows(ROUTINES)

    def name_routine(self, routine: Routine | str, name: str | None) -> Routine:
        """Give a routine a name, which outlasts `learn` and works wherever an event's label does.

        Args:
            routine: One of `routines()`, or its id or label.
            name: Such as "breakfast". None takes its name away.

        Returns:
            The routine under its new label.

        Raises:
            NotFound: There is no such routine.
            Ambiguous: Several routines have that label.
            Conflict: An event or another routine has that name.
        """
        which = routine.id if isinstance(routine, Routine) else routine
        return self._connection.call(NAME_ROUTINE, routine=which, name=name)

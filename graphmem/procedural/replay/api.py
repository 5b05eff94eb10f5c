"""Public methods of experience replay: save, load, sample and update priorities."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from graphmem.core.batches import in_chunks
from graphmem.core.errors import InvalidInput
from graphmem.core.handle import Handle, fields_of
from graphmem.core.models import Rows
from graphmem.procedural.replay.schema import (
    DEFAULT_ALPHA,
    DEFAULT_BETA,
    LOAD_EXPERIENCES,
    SAMPLE,
    SAVE_EXPERIENCES,
    UPDATE_PRIORITIES,
    Experience,
    ExperienceQuery,
    Sample,
)

Random = np.random.Generator | int | None
Identified = str | Experience | Sample


class Experiences(Handle):
    """`mem.experiences`: long-term storage of experiences, and prioritised replay from it."""

    def save_experiences(
        self, experiences: Iterable[Experience | Mapping[str, Any]], *, stream: str | None = None
    ) -> list[str]:
        """Store experiences with the priorities that they have. A known id is updated in place.

        The form of all is checked before any is written. They are then committed up to 1,000 at a time, and
        an error's `committed` says how many were stored before it.

        Args:
            experiences: `Experience` objects, or dicts of their fields.
            stream: A new one with no `episode_id` or `step_id` links to this stream's open frame; by default
                "default".

        Returns:
            Their ids, in order.

        Raises:
            InvalidInput: An item is not a valid experience.
            NotFound: A new experience's `episode_id` is unknown.
            Conflict: An id belongs to another agent, or to something that is not an experience.
        """
        if isinstance(experiences, Experience | Mapping):
            experiences = [experiences]
        if isinstance(experiences, Iterable):
            # As dicts they are checked again, since a caller may have changed them.
            experiences = (dict(item) if isinstance(item, Experience) else item for item in experiences)
        saved = in_chunks(
            experiences,
            Experience,
            lambda chunk: self._connection.call(SAVE_EXPERIENCES, experiences=chunk, stream=stream),
        )
        return [id_ for ids in saved for id_ in ids]

    def load_experiences(self, agent_id: int, query: ExperienceQuery | None = None) -> Rows[Experience]:
        """Load an agent's stored experiences.

        Args:
            agent_id: Whose experiences to load.
            query: {"last": n} for the latest, {"highest": n} for the highest priorities, or {"like": state,
                "k": n} for the nearest states; by default all. "since" and "until" (exclusive) limit the
                ticks, alone or with any of these.

        Returns:
            The experiences: oldest first, but highest first for "highest", and nearest first for "like".

        Raises:
            InvalidInput: The query has an unknown key, several of "last", "highest" and "like", or "k"
                without "like".
        """
        return self._connection.rows(
            LOAD_EXPERIENCES, **fields_of({} if query is None else query) | {"agent_id": agent_id}
        )

    def sample(
        self,
        agent_id: int,
        n: int,
        alpha: float = DEFAULT_ALPHA,
        beta: float = DEFAULT_BETA,
        *,
        rng: Random = None,
    ) -> Rows[Sample]:
        """Draw stored experiences for prioritised replay, with P(i) ∝ priorityᵅ.

        Args:
            agent_id: Whose experiences to draw from.
            n: How many independent draws to make, at most 10,000.
            alpha: How much priority counts, from 0 (uniform) to 8.
            beta: How fully the importance weights correct the bias, from 0 to 1.
            rng: A seed or a NumPy `Generator`; by default the draws differ each time.

        Returns:
            The draws, each with its `experience`, `probability` and `weight`; none if nothing is stored.
        """
        return self._connection.rows(
            SAMPLE, agent_id=agent_id, n=n, alpha=alpha, beta=beta, seed=seed_from(rng)
        )

    def update_priorities(
        self, ids: Iterable[Identified] | Mapping[str, float], priorities: Iterable[float] | None = None
    ) -> None:
        """Set the priorities of stored experiences, all or none.

        Args:
            ids: Ids, experiences or samples, or one dict of priorities by id; at most 10,000.
            priorities: One number from 0 to 1e30 for each of `ids`. Leave it out if that is a dict.

        Raises:
            InvalidInput: The two lists differ in length, or a priority is out of range.
            NotFound: An id is not that of a stored experience.
        """
        self._connection.call(UPDATE_PRIORITIES, priorities=priorities_by_id(ids, priorities))


def generator(rng: Random) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InvalidInput(f"expected a seed of 0 or more, or a NumPy Generator, not {rng!r:.80}") from None


def seed_from(rng: Random) -> int:
    return int(generator(rng).integers(2**53))


def priorities_by_id(
    ids: Iterable[Identified] | Mapping[str, float], priorities: Iterable[float] | None
) -> dict[str, float]:
    if isinstance(ids, Mapping) and priorities is None:
        return dict(ids)
    try:
        pairs = zip(ids, priorities, strict=True)  # type: ignore[arg-type]
        return {item if isinstance(item, str) else item.id: priority for item, priority in pairs}
    except (TypeError, ValueError, AttributeError):
        raise InvalidInput("give a list of ids and a list of as many priorities, or a dict of them") from None

"""`mem.experiences`: long-term storage of experiences, and prioritised replay from it."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from graphmem.core.batches import in_chunks
from graphmem.core.errors import InvalidInput
from graphmem.core.handle import Handle, fields_of
from graphmem.core.models import Rows
from graphmem.replay.schema import (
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
    def save_experiences(
        self, experiences: Iterable[Experience | Mapping[str, Any]], *, stream: str | None = None
    ) -> list[str]:
        """Upsert by id, and return the ids. A new one that names no episode links to the open frame's."""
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
        """All of an agent's experiences, oldest first, or those that `query` asks for.

        {"last": n}, {"highest": n} and {"like": state, "k": n} can each have "since" and "until" ticks too.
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
        """n independent draws with P(i) ∝ pᵅ, or none if the agent has no experiences."""
        return self._connection.rows(
            SAMPLE, agent_id=agent_id, n=n, alpha=alpha, beta=beta, seed=seed_from(rng)
        )

    def update_priorities(
        self, ids: Iterable[Identified] | Mapping[str, float], priorities: Iterable[float] | None = None
    ) -> None:
        """Takes ids, experiences or samples and their new priorities, or one dict of priorities by id."""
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

"""Experience memory: short-term replay buffers in the caller's process, over long-term storage."""

import threading
from collections import Counter, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np
from pydantic import Field

from graphmem.core.errors import InvalidInput, NotFound
from graphmem.core.handle import connection_of
from graphmem.core.models import Request, Rows
from graphmem.core.settings import settings_from
from graphmem.core.values import Count
from graphmem.procedural.replay.api import (
    Experiences,
    Identified,
    Random,
    generator,
    priorities_by_id,
    seed_from,
)
from graphmem.procedural.replay.priorities import Sampler
from graphmem.procedural.replay.schema import (
    DEFAULT_ALPHA,
    DEFAULT_BETA,
    MAX_PRIORITY,
    MAX_REWARD,
    Draw,
    Experience,
    ExperienceStorage,
    NewPriorities,
    Sample,
)
from graphmem.procedural.replay.state_distance import distance

TERMINAL_BONUS = 1.0


class _Options(Request):
    stm_capacity: int = Field(ge=1)
    threshold: float = Field(ge=0)
    novelty: float = Field(ge=0, allow_inf_nan=False)
    consolidate_every: int | None = Field(ge=1)


class _HowMany(Request):
    n: Count


@dataclass(eq=False)
class _Held:
    """One place in a buffer. The same experience may be added twice."""

    experience: Experience


class ExperienceMemory:
    """Buffers each agent's latest experiences, and saves those that matter. It is thread-safe.

    What has not been consolidated is lost with the process. The storage's errors are passed on.

    Args:
        storage: `mem.experiences` of a blocking handle, or any `ExperienceStorage`.
        stm_capacity: The size of each agent's buffer; by default the setting of that name, 1,000.
        threshold: The least priority that is saved; by default the setting of that name, 0.8.
        novelty: Adds this times the distance to the agent's nearest stored state to a priority. Above 0 it
            costs a query for each addition.
        consolidate_every: Consolidate an agent after this many of its additions; by default never.
        seed: A seed or a NumPy `Generator` for `sample`; by default the draws differ each time.

    Raises:
        InvalidInput: `storage` lacks the two methods, or a number is out of range.
    """

    def __init__(
        self,
        storage: ExperienceStorage,
        stm_capacity: int | None = None,
        threshold: float | None = None,
        *,
        novelty: float = 0.0,
        consolidate_every: int | None = None,
        seed: Random = None,
    ) -> None:
        if not all(
            callable(getattr(storage, name, None)) for name in ("save_experiences", "load_experiences")
        ):
            raise InvalidInput(
                "ExperienceMemory takes mem.experiences, or an object with save_experiences and "
                f"load_experiences, not a {type(storage).__name__}"
            )
        self._own = storage if isinstance(storage, Experiences) else None
        settings = connection_of(self._own).scope.settings if self._own else settings_from(None)
        options = _Options(
            stm_capacity=settings.stm_capacity if stm_capacity is None else stm_capacity,
            threshold=settings.threshold if threshold is None else threshold,
            novelty=novelty,
            consolidate_every=consolidate_every,
        )
        self.storage, self.stm_capacity, self.threshold = storage, options.stm_capacity, options.threshold
        self._novelty, self._every, self._random = options.novelty, options.consolidate_every, generator(seed)
        self._buffers: dict[int, deque[_Held]] = {}
        self._added: Counter[int] = Counter()
        self._sampled_agents: set[int] = set()
        self._lock = threading.Lock()

    def add_experience(self, experience: Experience) -> None:
        """Set an experience's priority and buffer it. A full buffer drops its oldest.

        The priority is |reward|, plus 1 if it is terminal, plus any novelty. If a consolidation is due and
        fails, its error is raised with the experience already buffered.

        Args:
            experience: It is changed in place. With `mem.experiences` as storage, and no link of its own, it
                will link to the episode of the handle's latest observation.

        Raises:
            InvalidInput: It is not an `Experience`, or its reward is not a finite number within ±1e18.
        """
        if not isinstance(experience, Experience):
            raise InvalidInput(f"expected a graphmem.Experience, not a {type(experience).__name__}")
        if not abs(experience.reward) <= MAX_REWARD:
            raise InvalidInput(
                f"reward must be a finite number within ±{MAX_REWARD:g}, not {experience.reward}"
            )
        priority = (
            abs(experience.reward) + TERMINAL_BONUS * experience.is_terminal + self._novelty_of(experience)
        )
        experience.priority = min(priority, MAX_PRIORITY)
        if self._own and experience.step_id is None:
            experience.step_id = connection_of(self._own).scope.latest.step_id or ""
        agent_id = experience.agent_id
        with self._lock:
            self._buffers.setdefault(agent_id, deque(maxlen=self.stm_capacity)).append(_Held(experience))
            self._added[agent_id] += 1
            due = self._every is not None and self._added[agent_id] >= self._every
        if due:
            self.consolidate(agent_id)

    def get_short_term_memories(self, agent_id: int, n: int | None = None) -> Rows[Experience]:
        """List the latest experiences in an agent's buffer.

        Args:
            agent_id: Whose buffer to read.
            n: The most to return; by default all.

        Returns:
            The experiences, oldest first.
        """
        count = None if n is None else _HowMany(n=n).n
        with self._lock:
            newest_first = list(islice(reversed(self._buffers.get(agent_id, deque())), count))
        return Rows(held.experience for held in reversed(newest_first))

    def consolidate(self, agent_id: int) -> int:
        """Save an agent's buffered experiences that reach the threshold, then clear its buffer.

        If the save fails the buffer is kept, and a retry stores nothing twice.

        Args:
            agent_id: Whose buffer to consolidate.

        Returns:
            How many were saved.
        """
        with self._lock:
            taken = list(self._buffers.get(agent_id, ()))
        kept = [held.experience for held in taken if held.experience.priority >= self.threshold]
        if kept:
            self.storage.save_experiences(kept)
        # What other threads added during the save stays.
        done = set(taken)
        with self._lock:
            buffer = self._buffers.get(agent_id, deque())
            while buffer and buffer[0] in done:
                buffer.popleft()
            self._added[agent_id] = len(buffer)
        return len(kept)

    def get_prioritized_memories(self, agent_id: int, n: int) -> Rows[Experience]:
        """List an agent's experiences of highest priority in long-term storage.

        Args:
            agent_id: Whose experiences to list.
            n: The most to return.

        Returns:
            The experiences, highest first.
        """
        return Rows(self.storage.load_experiences(agent_id, {"highest": _HowMany(n=n).n}))

    def sample(
        self,
        agent_id: int,
        n: int,
        alpha: float = DEFAULT_ALPHA,
        beta: float = DEFAULT_BETA,
        *,
        rng: Random = None,
    ) -> Rows[Sample]:
        """Draw from long-term storage for prioritised replay, with P(i) ∝ priorityᵅ.

        With storage of your own, each call loads all of the agent's experiences.

        Args:
            agent_id: Whose experiences to draw from.
            n: How many independent draws to make, at most 10,000.
            alpha: How much priority counts, from 0 (uniform) to 8.
            beta: How fully the importance weights correct the bias, from 0 to 1.
            rng: A seed or a NumPy `Generator` for this call; by default the one made from `seed`.

        Returns:
            The draws, each with its `experience`, `probability` and `weight`; none if nothing is stored.
        """
        rng = self._random if rng is None else rng
        if self._own:
            return self._own.sample(agent_id, n, alpha, beta, rng=rng)
        asked = Draw(agent_id=agent_id, n=n, alpha=alpha, beta=beta)
        self._sampled_agents.add(agent_id)
        stored = list(self.storage.load_experiences(agent_id, {}))
        sampler = Sampler(np.array([experience.priority for experience in stored]), asked.alpha)
        return Rows(
            Sample(experience=stored[row], probability=probability, weight=weight)
            for row, probability, weight in sampler.draw(asked.n, asked.beta, generator(seed_from(rng)))
        )

    def update_priorities(
        self, ids: Iterable[Identified] | Mapping[str, float], priorities: Iterable[float] | None = None
    ) -> None:
        """Set the priorities of experiences in long-term storage.

        With storage of your own, it looks only among the agents that this object has buffered or sampled.

        Args:
            ids: Ids, experiences or samples, or one dict of priorities by id; at most 10,000.
            priorities: One number from 0 to 1e30 for each of `ids`. Leave it out if that is a dict.

        Raises:
            InvalidInput: The two lists differ in length, or a priority is out of range.
            NotFound: An id is not that of a stored experience. Nothing was changed.
        """
        if self._own:
            self._own.update_priorities(ids, priorities)
            return
        new = NewPriorities(priorities=priorities_by_id(ids, priorities)).priorities
        # The protocol can't fetch by id, so look among the agents that this memory has dealt with.
        agents = sorted({*self._sampled_agents, *self._buffers})
        stored = {held.id: held for agent in agents for held in self.storage.load_experiences(agent, {})}
        if unknown := new.keys() - stored.keys():
            raise NotFound(f"no stored experience has id {min(unknown)!r}; nothing was changed")
        self.storage.save_experiences([stored[id_].model_copy(update={"priority": new[id_]}) for id_ in new])

    def _novelty_of(self, experience: Experience) -> float:
        if not self._novelty:
            return 0.0
        nearest = self.storage.load_experiences(experience.agent_id, {"like": experience.state, "k": 1})
        return self._novelty * min(
            (distance(experience.state, other.state) for other in nearest), default=0.0
        )

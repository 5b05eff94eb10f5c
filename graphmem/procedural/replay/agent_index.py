"""Agent index: what is kept in RAM of each agent's experiences. Their bodies stay in the store."""

from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from graphmem.core.arrays import Floats, Ints, with_room
from graphmem.core.records import ExperienceRecord
from graphmem.engine.index.index import Index
from graphmem.procedural.replay.priorities import Sampler
from graphmem.procedural.replay.state_distance import States

# How many values of alpha keep their sampler. Any other costs one pass over the priorities.
KEPT_SAMPLERS = 3
# A measured average, for the memory budget.
_ROW_BYTES = 150


class Agent:
    """One row an experience, in order of creation."""

    def __init__(self) -> None:
        self.row_of: dict[int, int] = {}
        self._keys: Ints = np.zeros((0, 2), np.int64)
        self._priorities: Floats = np.zeros(0)
        self._samplers: dict[float, Sampler] = {}

    @property
    def seqs(self) -> Ints:
        return self._keys[: len(self.row_of), 0]

    @property
    def ticks(self) -> Ints:
        return self._keys[: len(self.row_of), 1]

    @property
    def priorities(self) -> Floats:
        return self._priorities[: len(self.row_of)]

    def put(self, records: list[ExperienceRecord]) -> None:
        rows = np.array([self.row_of.setdefault(record.seq, len(self.row_of)) for record in records])
        self._keys = with_room(self._keys, len(self.row_of))
        self._priorities = with_room(self._priorities, len(self.row_of))
        self._keys[rows] = [(record.seq, record.timestamp) for record in records]
        self._priorities[rows] = [record.priority for record in records]
        for sampler in self._samplers.values():
            sampler.set(rows, self._priorities[rows])

    def sampler(self, alpha: float) -> Sampler:
        known = self._samplers.pop(alpha, None)
        self._samplers[alpha] = Sampler(self.priorities, alpha) if known is None else known
        if len(self._samplers) > KEPT_SAMPLERS:
            del self._samplers[next(iter(self._samplers))]
        return self._samplers[alpha]


class _OfExperiences:
    kinds: ClassVar[frozenset[str]] = frozenset({"experience"})
    survives_rewrites: ClassVar[bool] = False

    def drop(self, seqs: Sequence[int]) -> None:
        """Only forgetting removes an experience, and the view is built anew after that."""


class AgentIndex(_OfExperiences):
    def __init__(self, index: Index) -> None:
        self.by_id: dict[int, Agent] = {}
        self.nbytes = 0

    def put(self, records: Sequence[ExperienceRecord]) -> None:
        groups = defaultdict(list)
        for record in records:
            groups[record.agent_id].append(record)
        for agent_id, group in groups.items():
            agent = self.by_id.get(agent_id) or self.by_id.setdefault(agent_id, Agent())
            before = len(agent.row_of)
            agent.put(group)
            self.nbytes += _ROW_BYTES * (len(agent.row_of) - before)


class AgentStates(_OfExperiences):
    """Apart from `AgentIndex`, so that only those who search by state pay for it. Its rows are the same."""

    def __init__(self, index: Index) -> None:
        self.by_id: dict[int, States] = defaultdict(States)
        self._rows: dict[int, dict[int, int]] = defaultdict(dict)
        self.nbytes = 0

    def put(self, records: Sequence[ExperienceRecord]) -> None:
        for record in records:
            rows, states = self._rows[record.agent_id], self.by_id[record.agent_id]
            before = states.nbytes
            states.put(rows.setdefault(record.seq, len(rows)), record.state)
            self.nbytes += states.nbytes - before

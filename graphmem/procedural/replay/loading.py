"""Reading experiences: by query, or by sampling."""

import numpy as np

from graphmem.core.arrays import Ints, least
from graphmem.core.edge_keys import neighbour_of, node_of
from graphmem.core.kinds import EdgeType
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.procedural.replay.agent_index import Agent, AgentIndex, AgentStates
from graphmem.procedural.replay.schema import Draw, Experience, LoadExperiences, Sample


def load_experiences(space: Space, request: LoadExperiences) -> list[Experience]:
    with space.reading() as snapshot:
        agent = snapshot.view(AgentIndex).by_id.get(request.agent_id)
        return (
            []
            if agent is None
            else list(_experiences(snapshot, agent.seqs[_rows(snapshot, agent, request)]).values())
        )


def sample(space: Space, request: Draw) -> list[Sample]:
    with space.reading() as snapshot:
        agent = snapshot.view(AgentIndex).by_id.get(request.agent_id)
        if agent is None:
            return []
        draws = agent.sampler(request.alpha).draw(
            request.n, request.beta, np.random.default_rng(request.seed)
        )
        seqs = agent.seqs[[row for row, _, _ in draws]]
        found = _experiences(snapshot, np.unique(seqs))
        return [
            Sample(experience=found[seq], probability=probability, weight=weight)
            for seq, (_, probability, weight) in zip(seqs.tolist(), draws, strict=True)
            # Another worker may have forgotten it since the index caught up.
            if seq in found
        ]


def _rows(snapshot: Snapshot, agent: Agent, request: LoadExperiences) -> Ints:
    rows = np.arange(len(agent.ticks))
    if request.since is not None:
        rows = rows[agent.ticks[rows] >= request.since]
    if request.until is not None:
        rows = rows[agent.ticks[rows] < request.until]
    if request.highest is not None:
        return rows[least(-agent.priorities[rows], request.highest)]
    if request.like is not None:
        distances = snapshot.view(AgentStates).by_id[request.agent_id].distances(request.like)
        return rows[least(distances[rows], request.k)]
    rows = rows[agent.ticks[rows].argsort(kind="stable")]
    return rows if request.last is None else rows[max(len(rows) - request.last, 0) :]


def _experiences(snapshot: Snapshot, seqs: Ints) -> dict[int, Experience]:
    keys, _ = snapshot.index.edges.typed(seqs, EdgeType.IN_EPISODE)
    episode_of = dict(zip(node_of(keys).tolist(), neighbour_of(keys).tolist(), strict=True))
    episode_ids = {episode.seq: episode.id for episode in snapshot.scan(set(episode_of.values()))}
    # They were checked when they were saved.
    return {
        record.seq: Experience.model_construct(
            agent_id=record.agent_id,
            timestamp=record.timestamp,
            state=record.state,
            action=record.action,
            reward=record.reward,
            next_state=record.next_state,
            is_terminal=record.is_terminal,
            priority=record.priority,
            experience_id=record.id,
            episode_id=episode_ids.get(episode_of.get(record.seq)),
            step_id=None,
        )
        for record in snapshot.scan(seqs)
    }

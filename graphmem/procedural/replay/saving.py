"""Writing experiences, their priorities, and their links to episodes."""

from functools import cached_property
from typing import Any

from graphmem.core.arrays import Ints
from graphmem.core.errors import Conflict, NotFound
from graphmem.core.kinds import EdgeType, NodeType
from graphmem.core.records import EpisodeRecord, ExperienceRecord
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.procedural.replay.schema import (
    Experience,
    NewPriorities,
    SaveExperiences,
)

_STORED = ("agent_id", "timestamp", "state", "action", "next_state", "reward", "is_terminal", "priority")


def save_experiences(space: Space, request: SaveExperiences) -> list[str]:
    with space.writing() as draft:
        draft.look_up_ids(id_ for given in request.experiences for id_ in (given.id, given.episode_id) if id_)
        links = _Links(draft, request.stream)
        for given in request.experiences:
            fields: dict[str, Any] = {name: getattr(given, name) for name in _STORED}
            fields["label"] = f"agent {given.agent_id}, tick {given.timestamp}"
            known = draft.by_ids([given.id]).get(given.id)
            if known is None:
                links.link(draft.add(ExperienceRecord, id=given.id, time=draft.now, **fields).seq, given)
            elif not isinstance(known, ExperienceRecord) or known.agent_id != given.agent_id:
                owner = (
                    f"agent {known.agent_id}" if isinstance(known, ExperienceRecord) else f"a {known.kind}"
                )
                raise Conflict(f"id {given.id!r} belongs to {owner}; give this experience another")
            else:
                _change(draft, known, fields)
        return [given.id for given in request.experiences]


def update_priorities(space: Space, request: NewPriorities) -> None:
    with space.writing() as draft:
        draft.look_up_ids(request.priorities)
        for id_, priority in request.priorities.items():
            record = draft.by_id(id_, ExperienceRecord)
            if record is None:
                raise NotFound(f"space {draft.name!r} has no experience with id {id_!r}; nothing was changed")
            _change(draft, record, {"priority": priority})


def _change(draft: Draft, record: ExperienceRecord, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        if getattr(record, name) != value:
            setattr(draft.edit(record, draft.now), name, value)


class _Links:
    """Links new experiences to their episodes, or leaves them with open steps, which link at the freeze."""

    def __init__(self, draft: Draft, stream: str) -> None:
        self._draft, self._stream = draft, draft.stream(stream)
        # Step number -> the seq of its episode, for the episodes that have been read.
        self._frozen: dict[int, int] = {}

    def link(self, seq: int, given: Experience) -> None:
        draft, episode = self._draft, None
        if given.episode_id is not None:
            episode = draft.require(given.episode_id, EpisodeRecord).seq
        elif given.step_id:
            number, time = map(int, given.step_id.split("@"))
            step = draft.index.records["step"].get(str(number))
            if step is not None and step.time == time:
                draft.edit_step(number).attached.append(seq)
            else:
                episode = self._episode_with(number, time)
        elif given.step_id is None and self._stream is not None and self._stream.frame is not None:
            draft.edit_step(self._stream.frame.steps[-1]).attached.append(seq)
        if episode is not None:
            draft.link(seq, EdgeType.IN_EPISODE, episode, draft.now)

    @cached_property
    def _episodes(self) -> Ints:
        return self._draft.index.of_type(NodeType.EPISODE)

    def _episode_with(self, number: int, time: int) -> int | None:
        """None if the step has been forgotten."""
        if number not in self._frozen:
            index, seqs = self._draft.index, self._episodes
            spanning = seqs[(index.starts[seqs] <= time) & (time <= index.ends[seqs])]
            # A simulation may reuse its times, and the episode that is wanted is probably recent.
            for seq in spanning[::-1].tolist():
                for episode in self._draft.nodes([seq]):
                    self._frozen.update((step.number, seq) for step in episode.steps if step.id)
                if number in self._frozen:
                    break
        return self._frozen.get(number)

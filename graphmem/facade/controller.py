"""One turn of a conversation: recall, hand over to a module, store."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from graphmem.embedding.backend import vector_of
from graphmem.facade.handle import Handle
from graphmem.model.errors import InvalidInput
from graphmem.model.notes import Note
from graphmem.model.observation import OBSERVE, Observation, Observations
from graphmem.model.recall import RECALL
from graphmem.model.times import TimeLike
from graphmem.model.values import DEFAULT_STREAM
from graphmem.modules import MemoryMeta, Module
from graphmem.reflection.words import cues

GIST_CHARACTERS = 120
HASHED_DIMENSIONS = 256
# A step's surprise doesn't read its text, so a turn keeps the share of its words that no recalled memory had.
NOVELTY = "novelty"


class Controller:
    """Gives a module the metadata of the `k` best memories of one conversation, which is a stream.

    It keeps no state, so any worker can take any turn. Replies are stored with `agent` as their actor.
    """

    def __init__(self, memory: Handle, module: Module, *, k: int = 5, agent: str = "assistant") -> None:
        self._memory, self._module, self._k, self._agent = memory, module, k, agent

    def turn(
        self,
        text: str,
        *,
        stream: str = DEFAULT_STREAM,
        actor: str = "user",
        context: Mapping[str, Any] | None = None,
        time: TimeLike | None = None,
    ) -> dict[str, Any]:
        """The module's result. `text` reaches it as context["message"]. If it raises, nothing is stored."""
        said = Observation(text=text, stream=stream, actor=actor, time=time)
        found = self._memory._call(RECALL, text=text, stream=said.stream, k=self._k, now=time)
        memories = [_metadata(note, text) for note in found.notes]
        result = self._module.forward(self._vector(text), memories, {**(context or {}), "message": text})
        if not isinstance(result, dict):
            raise InvalidInput(f"a module's forward returns a dict, not a {type(result).__name__}")
        turn = [said]
        if isinstance(reply := result.get("reply"), str) and reply.strip():
            turn.append(Observation(text=reply, stream=stream, actor=self._agent, time=said.time))
        known = {cue for note in found.notes for cue in cues(note.text)}
        for observation in turn:
            words = set(cues(observation.text or ""))
            observation.properties = {NOVELTY: round(len(words - known) / (len(words) or 1), 2)}
            known |= words
        self._memory._send(OBSERVE, Observations(turn))
        return result

    def _vector(self, text: str) -> list[float]:
        """The embedder's, or without one a hashed bag of words of length 1."""
        if embedded := vector_of(self._memory._backend, self._memory._scope, text):
            return embedded
        counts = np.bincount([cue % HASHED_DIMENSIONS for cue in cues(text)], minlength=HASHED_DIMENSIONS)
        return list((counts / (np.linalg.norm(counts) or 1)).tolist())


def _metadata(note: Note, query: str) -> MemoryMeta:
    tags = {"agent": note.actor, "text": _gist(note.text, query), "tags": ", ".join(note.tags)}
    given = {name: value for name, value in tags.items() if value}
    novelty = note.properties.get(NOVELTY)
    entropy = max(note.surprise, min(novelty, 1.0) if isinstance(novelty, float) else 0.0)
    return MemoryMeta(id=note.id, tags=given, entropy=entropy, time=note.time)


def _gist(text: str, query: str) -> str:
    """Of a long text, what follows from the start of the sentence that is most like the query."""
    text = " ".join(text.split())
    if len(text) <= GIST_CHARACTERS:
        return text
    asked = set(cues(query))
    best = max(
        re.finditer(r"\S.*?(?:[.!?](?= )|[。！？]|$)", text), key=lambda m: len(asked & set(cues(m[0])))
    )
    rest = text[best.start() :]
    return rest if len(rest) <= GIST_CHARACTERS else rest[: GIST_CHARACTERS - 1] + "…"

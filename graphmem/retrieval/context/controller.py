"""The conversation controller: in each turn it recalls, calls a module, and stores what was said."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from graphmem.core.errors import InvalidInput
from graphmem.core.handle import Handle, connection_of
from graphmem.core.memory_types import MemoryType
from graphmem.core.times import TimeLike
from graphmem.core.values import DEFAULT_STREAM
from graphmem.episodic.episodes.schema import OBSERVE, Observation, Observations
from graphmem.modules import MemoryMeta, Module
from graphmem.procedural.lessons.word_checksums import fingerprints
from graphmem.procedural.traces.vocabulary import FOLLOW_UP_WORDS
from graphmem.retrieval.recall.schema import RECALL
from graphmem.semantic.notes.schema import LIST_NOTES, Note

GIST_CHARACTERS = 120
HASHED_DIMENSIONS = 256
# A step's surprise doesn't read its text, so a turn keeps the share of its words that no recalled memory had.
NOVELTY = "novelty"
_NO_TURNS = (MemoryType.SENSORY, MemoryType.SUMMARY, MemoryType.PROFILE)


class Controller:
    """Runs the turns of conversations, each of which is a stream.

    It keeps no state, so any worker can take any turn.

    Args:
        memory: A blocking handle on the space that holds the conversations.
        module: An object with `forward(query, memories, context)`, such as a `DialogueModule`.
        k: The most notes whose metadata the module gets, from 1 to 1,000.
        agent: The actor that replies are stored under.
        metadata_only: Give the module none of a note's text, not even the gist.
    """

    def __init__(
        self,
        memory: Handle,
        module: Module,
        *,
        k: int = 5,
        agent: str = "assistant",
        metadata_only: bool = False,
    ) -> None:
        self._metadata_only = metadata_only
        self._connection, self._module, self._k, self._agent = connection_of(memory), module, k, agent

    def turn(
        self,
        text: str,
        *,
        stream: str = DEFAULT_STREAM,
        actor: str = "user",
        context: Mapping[str, Any] | None = None,
        time: TimeLike | None = None,
    ) -> dict[str, Any]:
        """Recall notes for a message, call the module, and store the message and the reply.

        A follow-up such as "Tell me more", or any message that recalls nothing, gets the latest turns, the
        newest first. If the module raises, its error is passed on and nothing is stored.

        Args:
            text: The user's message. It reaches the module as context["message"].
            stream: The conversation to recall from and store in.
            actor: Who said it.
            context: More for the module's context, such as "role" and "role_hint" for a `DialogueModule`.
            time: When it was said; by default now.

        Returns:
            The module's result. Its "reply" is stored if that is text and not blank.

        Raises:
            InvalidInput: `text` is blank, `k` is out of range, or the module didn't return a dict.
            Ambiguous: `actor`, or the controller's `agent`, names several entities.
            ModelError: The module's language model failed.
        """
        said = Observation(text=text, stream=stream, actor=actor, time=time)
        notes = self._notes(text, said.stream, time)
        memories = [
            _metadata(note, None if self._metadata_only else _gist(note.text, text)) for note in notes
        ]
        result = self._module.forward(self._vector(text), memories, {**(context or {}), "message": text})
        if not isinstance(result, dict):
            raise InvalidInput(f"a module's forward returns a dict, not a {type(result).__name__}")
        turn = [said]
        if isinstance(reply := result.get("reply"), str) and reply.strip():
            turn.append(Observation(text=reply, stream=stream, actor=self._agent, time=said.time))
        known = {word for note in notes for word in fingerprints(note.text)}
        for observation in turn:
            words = set(fingerprints(observation.text or ""))
            observation.properties = {NOVELTY: round(len(words - known) / (len(words) or 1), 2)}
            known |= words
        self._connection.send(OBSERVE, Observations(turn))
        return result

    def _notes(self, text: str, stream: str, time: TimeLike | None) -> list[Note]:
        found = self._connection.call(RECALL, text=text, stream=stream, k=self._k, now=time).notes
        if found and not _is_follow_up(text):
            return found
        # Summaries and the like lie between the turns, so more are fetched than are needed.
        latest = self._connection.call(LIST_NOTES, stream=stream, order="newest", limit=2 * self._k + 10)
        turns = [note for note in latest if note.actor and note.memory_type not in _NO_TURNS]
        return list({note.id: note for note in [*turns, *found]}.values())[: self._k]

    def _vector(self, text: str) -> list[float]:
        """The embedder's, or without one a hashed bag of words of length 1."""
        if embedded := self._connection.backend.vector_of(self._connection.scope, text):
            return embedded
        counts = np.bincount(
            [word % HASHED_DIMENSIONS for word in fingerprints(text)], minlength=HASHED_DIMENSIONS
        )
        return list((counts / (np.linalg.norm(counts) or 1)).tolist())


def _is_follow_up(text: str) -> bool:
    """Whether it has no subject of its own."""
    return FOLLOW_UP_WORDS.issuperset(re.findall(r"\w+", text.lower()))


def _metadata(note: Note, gist: str | None) -> MemoryMeta:
    tags = {"agent": note.actor, "text": gist, "tags": ", ".join(note.tags)}
    given = {name: value for name, value in tags.items() if value}
    novelty = note.properties.get(NOVELTY)
    entropy = max(note.surprise, min(novelty, 1.0) if isinstance(novelty, float) else 0.0)
    return MemoryMeta(id=note.id, tags=given, entropy=entropy, time=note.time)


def _gist(text: str, query: str) -> str:
    """Of a long text, what follows from the start of the sentence that is most like the query."""
    text = " ".join(text.split())
    if len(text) <= GIST_CHARACTERS:
        return text
    asked = set(fingerprints(query))
    best = max(
        re.finditer(r"\S.*?(?:[.!?](?= )|[。！？]|$)", text),
        key=lambda m: len(asked & set(fingerprints(m[0]))),
    )
    rest = text[best.start() :]
    return rest if len(rest) <= GIST_CHARACTERS else rest[: GIST_CHARACTERS - 1] + "…"

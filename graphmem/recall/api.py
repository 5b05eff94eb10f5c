"""Associative recall."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike

from graphmem.core.errors import InvalidInput
from graphmem.core.handle import Handle, connection_of
from graphmem.core.times import TimeLike
from graphmem.core.values import DEFAULT_K
from graphmem.episodes.schema import Episode, Frame
from graphmem.recall.schema import DEFAULT_DECAY, DEFAULT_HOPS, RECALL, Recollection

Cue = str | Frame | Episode


class SpreadingActivationRetriever:
    """Recall with a spread of your own choosing.

    Activation travels at most `hops` edges and is multiplied by `decay` at each. `edge_weights`
    replaces the weight, from 0 to 1, of some types of edge.
    """

    def __init__(
        self,
        memory: Handle,
        *,
        hops: int = DEFAULT_HOPS,
        decay: float = DEFAULT_DECAY,
        edge_weights: Mapping[str, float] | None = None,
    ) -> None:
        self._connection = connection_of(memory)
        self._spread = {"hops": hops, "decay": decay, "edge_weights": edge_weights}

    def retrieve(self, cue: Cue | Mapping[str, Any] | None = None, **query: Any) -> Recollection:
        """Takes the arguments of `Memory.recall`. The cue may also be a dict of them."""
        if isinstance(cue, Mapping):
            query = {**cue, **query}
        elif cue is not None:
            name = "text" if isinstance(cue, str) else "frame"
            if not isinstance(cue, Cue):
                raise InvalidInput(
                    f"a cue is words, a frame or an episode, not a {type(cue).__name__}; "
                    "give labels as location=, entities= or events=, and features as vector="
                )
            if query.get(name) is not None:
                raise InvalidInput("give one cue of each kind: text, a frame, a location, entities, events")
            query[name] = cue
        return self._connection.call(RECALL, **(self._spread | query))


class RecallMethods(Handle):
    def recall(
        self,
        cue: Cue | None = None,
        k: int = DEFAULT_K,
        *,
        text: str | None = None,
        frame: Frame | Episode | None = None,
        location: str | None = None,
        entities: Sequence[str] | None = None,
        events: Sequence[str] | None = None,
        vector: ArrayLike | None = None,
        exclude: Sequence[str] | None = None,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
        stream: str | None = None,
        now: TimeLike | None = None,
        rank: Literal["relevance", "score"] = "relevance",
        hops: int = DEFAULT_HOPS,
        decay: float = DEFAULT_DECAY,
        edge_weights: Mapping[str, float] | None = None,
    ) -> Recollection:
        """What the cues bring to mind, and why. `cue` is words or a frame, and all cues combine.

        `now` is what "yesterday" is relative to. `rank="score"` orders notes by `memory_score`.
        """
        retriever = SpreadingActivationRetriever(self, hops=hops, decay=decay, edge_weights=edge_weights)
        return retriever.retrieve(
            cue,
            k=k,
            text=text,
            frame=frame,
            location=location,
            entities=entities,
            events=events,
            vector=vector,
            exclude=exclude,
            since=since,
            until=until,
            stream=stream,
            now=now,
            rank=rank,
        )

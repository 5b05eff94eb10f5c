"""Public methods of associative recall: `Memory.recall` and `SpreadingActivationRetriever`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike

from graphmem.core.errors import InvalidInput
from graphmem.core.geometry import PointLike
from graphmem.core.handle import Handle, connection_of
from graphmem.core.times import TimeLike
from graphmem.core.values import DEFAULT_K
from graphmem.episodic.episodes.schema import Episode, Frame
from graphmem.retrieval.recall.schema import DEFAULT_DECAY, DEFAULT_HOPS, Recall, Recollection
from graphmem.retrieval.recall.sharing import other_spaces, recall_together

Cue = str | Frame | Episode


class SpreadingActivationRetriever:
    """Recall with fixed parameters of spreading activation. They are checked at each `retrieve`.

    Args:
        memory: A blocking handle on the space to search.
        hops: The most edges that activation crosses, from 0 (direct matches only) to 6.
        decay: What activation is multiplied by at each hop; above 0 and at most 1.
        edge_weights: Weights from 0 to 1 by edge type, which replace the defaults of those types.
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
        """Find what the cues bring to mind, as `Memory.recall` does.

        Args:
            cue: Words, a `Frame` or an `Episode`, or a dict of the keywords of `Memory.recall`.
            **query: Keywords of `Memory.recall`. They override the dict's and the retriever's own.

        Returns:
            Ranked `episodes`, `nodes`, `notes` and `facts`, with `scores` and `why` by id.

        Raises:
            InvalidInput: `cue` is of another type or is given again as `text` or `frame`, or a keyword is
                unknown or out of range.
        """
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
        others = other_spaces(self._connection, query.pop("shared", None))
        given = {name: value for name, value in (self._spread | query).items() if value is not None}
        return recall_together(self._connection, others, Recall(**given))


class RecallMethods(Handle):
    """The method of `Memory` that recalls by association."""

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
        near: PointLike | None = None,
        vector: ArrayLike | None = None,
        exclude: Sequence[str] | None = None,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
        stream: str | None = None,
        actor: str | None = None,
        tags: Sequence[str] | None = None,
        memory_type: str | None = None,
        where: Mapping[str, Any] | None = None,
        asker: str | None = None,
        shared: Sequence[Handle] | None = None,
        now: TimeLike | None = None,
        rank: Literal["relevance", "score"] = "relevance",
        hops: int = DEFAULT_HOPS,
        decay: float = DEFAULT_DECAY,
        edge_weights: Mapping[str, float] | None = None,
    ) -> Recollection:
        """Find what the cues bring to mind, and why. All cues combine.

        Args:
            cue: Words, a `Frame` or an `Episode`; short for `text` or `frame`.
            k: The most results of each kind, from 1 to 1,000.
            text: A question, keywords or names. There is no query syntax.
            frame: A frame or an episode to find the like of. Without words, its last three notes stand in.
            location: A location as a cue, by label, alias, guid or node id.
            entities: Entities as cues, named likewise.
            events: Events as cues, named likewise.
            near: A point on the map. Its place and the things within 3 metres are cues.
            vector: Features to compare with the stored vectors.
            exclude: Labels or ids. Whatever happened in, involves or mentions them is left out.
            since: Leave out episodes, notes and facts from before this time.
            until: Leave out those from this time on. An episode must have ended by then.
            stream: Leave out episodes, notes and facts that are not of this stream. Nodes are not filtered.
            actor: Only this actor's notes. This and the next three leave out episodes and facts.
            tags: Only notes that have all of these tags.
            memory_type: Only notes of this type, such as "profile".
            where: Only notes whose `properties` have each of these names with an equal value.
            asker: The actor that "I" and "my" mean; by default inferred from how the actors talk.
            shared: Handles on up to 16 other spaces to recall from too. Each result then names its `space`.
            now: What "yesterday" is relative to; by default the clock.
            rank: "score" orders notes by `memory_score`, which adds importance and recency to relevance.
            hops: The most edges that activation crosses, from 0 (direct matches only) to 6.
            decay: What activation is multiplied by at each hop; above 0 and at most 1.
            edge_weights: Weights from 0 to 1 by edge type, which replace the defaults of those types.

        Returns:
            Ranked `episodes`, `nodes`, `notes` and `facts`, with `scores` and `why` by id. It is false if
            nothing was found.

        Raises:
            InvalidInput: `cue` is of another type or is given again as `text` or `frame`, or `vector` differs
                in size from the space's.
            Forbidden: A server's key may not read one of the spaces.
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
            near=near,
            vector=vector,
            exclude=exclude,
            since=since,
            until=until,
            stream=stream,
            actor=actor,
            tags=tags,
            memory_type=memory_type,
            where=where,
            asker=asker,
            shared=shared,
            now=now,
            rank=rank,
        )

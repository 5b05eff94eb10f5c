"""Request and result types of recall, and its operation."""

from typing import Annotated, Any, Literal

from pydantic import Field

from graphmem.core.geometry import Point
from graphmem.core.kinds import EdgeType
from graphmem.core.memory_types import MemoryType
from graphmem.core.models import Model, Rows
from graphmem.core.on_demand import OnDemand
from graphmem.core.operation import Embeds, Operation, Period
from graphmem.core.times import Time
from graphmem.core.values import (
    DEFAULT_K,
    MAX_HOPS,
    MAX_ITEMS,
    MAX_K,
    MAX_TEXT,
    Id,
    Label,
    Labels,
    Properties,
    Share,
    Vector,
)
from graphmem.episodic.episodes.schema import Episode, Frame
from graphmem.semantic.facts.schema import Fact
from graphmem.semantic.graph.cypher import subgraph_cypher
from graphmem.semantic.graph.schema import GraphNode
from graphmem.semantic.notes.schema import Note

DEFAULT_HOPS = 3
DEFAULT_DECAY = 0.5
MAX_SHARED = 16

_COLUMNS = ("kind", "id", "label", "score", "why")


class Path(Model):
    """The strongest path from a cue to a result. `str(path)` is the sentence."""

    _brief = ("text",)

    text: str
    node_ids: list[str] = Field(description="From the cue to the result")
    labels: list[str]
    edge_types: list[EdgeType]
    strength: float

    def __str__(self) -> str:
        return self.text


class Recollection(OnDemand):
    """What a recall found. Each list is ranked and holds at most k; `scores` and `why` are by id."""

    _brief = ("episodes", "nodes", "notes", "facts")

    space: str
    episodes: Rows[Episode]
    nodes: Rows[GraphNode]
    notes: Rows[Note]
    facts: Rows[Fact]
    scores: dict[str, float]
    why: dict[str, Path]

    def cypher(self) -> str:
        """Write a Cypher query that draws this space's results and their paths in Neo4j Browser.

        Returns:
            The query, without parameters, to run on the Neo4j that holds the space.
        """
        results: list[Any] = [*self.episodes, *self.nodes, *self.notes, *self.facts]
        shared = {result.id for result in results if result.space not in (None, self.space)}
        return subgraph_cypher(
            self.space, [path.node_ids for id_, path in self.why.items() if id_ not in shared]
        )

    def to_pandas(self) -> Any:
        """Make a table of the results.

        Returns:
            A DataFrame with one row for each result, and the columns kind, id, label, score and why.

        Raises:
            ImportError: pandas, which graphmem doesn't install, is missing.
        """
        return self._table().to_pandas().reindex(columns=_COLUMNS)

    def __bool__(self) -> bool:
        return bool(self.scores)

    def _repr_html_(self) -> str:
        table = self._table()
        return table._repr_html_(most=len(table))

    def _table(self) -> Rows[dict[str, Any]]:
        results = [
            *(("note", note.id, note.text) for note in self.notes),
            *(("fact", fact.id, f"{fact.subject} {fact.relation} {fact.object}") for fact in self.facts),
            *(("episode", episode.id, self.why[str(episode.id)].labels[-1]) for episode in self.episodes),
            *((node.node_type.value, node.id, node.label) for node in self.nodes),
        ]
        rows = ((*result, self.scores[str(result[1])], self.why[str(result[1])].text) for result in results)
        return Rows(dict(zip(_COLUMNS, row, strict=True)) for row in rows)


class Recall(Period):
    text: Annotated[str, Field(max_length=MAX_TEXT)] | None = None
    location: Label | None = None
    entities: Labels = Field(default_factory=list)
    events: Labels = Field(default_factory=list)
    frame: Frame | Episode | None = None
    vector: Vector | None = None
    embedder: Label | None = Field(default=None, description="The name of what made `vector`")
    exclude: Labels = Field(default_factory=list, description="Labels or ids; what involves them goes too")
    stream: Id | None = None
    now: Time | None = Field(default=None, description="What 'yesterday' is relative to")
    k: int = Field(default=DEFAULT_K, ge=1, le=MAX_K)
    rank: Literal["relevance", "score"] = Field(
        default="relevance", description="score: notes by memory_score"
    )
    hops: int = Field(default=DEFAULT_HOPS, ge=0, le=MAX_HOPS)
    decay: float = Field(default=DEFAULT_DECAY, gt=0, le=1)
    edge_weights: dict[EdgeType, Share] = Field(default_factory=dict)
    actor: Label | None = Field(default=None, description="Only this actor's notes")
    tags: Labels = Field(default_factory=list, description="Only notes that have all of these")
    memory_type: MemoryType | None = Field(default=None, description="Only notes of this type")
    where: Annotated[Properties, Field(max_length=MAX_ITEMS)] = Field(
        default_factory=dict, description="Only notes whose properties have these values"
    )
    asker: Label | None = Field(default=None, description="The actor that 'I' means")
    near: Point | None = Field(default=None, description="The place and the things at a point, as cues")


RECALL: Operation[Recall, Recollection] = Operation(
    "recall",
    "POST",
    "recall",
    Recall,
    Recollection,
    "read",
    "What a cue brings to mind, and why",
    Embeds.REQUEST,
)

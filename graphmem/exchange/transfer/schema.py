"""Request and result types of export and import, and their operations."""

from collections.abc import Iterable
from typing import Any

from pydantic import Field

from graphmem.core.models import Model, Request
from graphmem.core.operation import Embeds, Nothing, Operation
from graphmem.core.values import MAX_BATCH, Count, Id
from graphmem.episodic.episodes.schema import NewEpisode
from graphmem.semantic.graph.schema import NewEdge, NewNode

EPISODES, NODES, EDGES, RECORDS = "episodes.jsonl", "nodes.jsonl", "edges.jsonl", "records.jsonl"
MANIFEST = "manifest.json"
FILES = (NODES, EPISODES, EDGES, RECORDS)


class Transferred(Model):
    """What an export wrote, or what an import added."""

    episodes: int = 0
    nodes: int = Field(default=0, description="Not counting episodes")
    edges: int = 0
    duplicates: int = Field(
        default=0, description="Records whose id had come before, and which were left out"
    )
    warnings: list[str] = Field(default_factory=list)


class ExportRequest(Request):
    cursor: Id | None = Field(default=None, description="The last page's `cursor`")


class ExportPage(Model):
    """Whole lines of one file. All the pages of an export show the space at one moment."""

    file: str
    text: str
    cursor: str | None = Field(description="Null on the last page")


class Restore(Request):
    """The next lines of an export: nodes and episodes in order of `seq`, then edges, then bookkeeping."""

    export: Id = Field(description="A digest that tells this export from others")
    position: Count = Field(description="How many lines came before. If the space disagrees, none is written")
    nodes: list[str] = Field(default_factory=list, max_length=MAX_BATCH)
    edges: list[str] = Field(default_factory=list, max_length=MAX_BATCH)
    records: list[str] = Field(default_factory=list, max_length=MAX_BATCH)
    space: dict[str, Any] | None = Field(
        default=None, description="The manifest's `space`, which ends the import"
    )


class Adopt(Request):
    """Records that another program wrote. One whose id is taken is left out."""

    nodes: list[NewNode] = Field(default_factory=list, max_length=MAX_BATCH)
    episodes: list[NewEpisode] = Field(default_factory=list, max_length=MAX_BATCH)
    edges: list[NewEdge] = Field(default_factory=list, max_length=MAX_BATCH)


EXPORT: Operation[ExportRequest, ExportPage] = Operation(
    "export", "GET", "export", ExportRequest, ExportPage, "read", "One page of the whole space"
)
BACKUP: Operation[Nothing, Iterable[ExportPage]] = Operation(
    "backup", "GET", "backup", Nothing, Iterable[ExportPage], "read", "Every page of `export`, as JSON Lines"
)
RESTORE: Operation[Restore, int] = Operation(
    "import", "POST", "import", Restore, int, "write", "Restore lines of an export; answers how many are in"
)
ADOPT: Operation[Adopt, Transferred] = Operation(
    "import_foreign",
    "POST",
    "import/foreign",
    Adopt,
    Transferred,
    "write",
    "Add another program's records",
    Embeds.NEW_NOTES,
)

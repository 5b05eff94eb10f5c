"""Export and import, and what ingest asks of a space."""

from typing import Any, Literal

from pydantic import Field

from graphmem.model.base import Model, Request
from graphmem.model.episodes import NewEpisode
from graphmem.model.graph import NewEdge, NewNode
from graphmem.model.observation import Observation
from graphmem.model.operation import Operation
from graphmem.model.records import Record
from graphmem.model.values import MAX_BATCH, Count, Id

TimeUnit = Literal["s", "ms", "us", "ns", "days"]

# The counter that a space's header holds while an import is unfinished: the lines restored so far.
IMPORTING = "importing"


class ImportProgress(Record, tag="import_progress", kw_only=True):
    """Which export an unfinished import is of, and the key of the last edge that it restored."""

    export: str
    last_edge: int = -1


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


class Resend(Request):
    observations: list[Observation] = Field(max_length=MAX_BATCH)


class Applied(Model):
    """The ids that have been applied already."""

    same: list[str]
    different: list[str] = Field(description="Those that were applied with other content")


EXPORT: Operation[ExportRequest, ExportPage] = Operation(
    "export", "GET", "export", ExportRequest, ExportPage, "read", "One page of the whole space"
)
RESTORE: Operation[Restore, int] = Operation(
    "import", "POST", "import", Restore, int, "write", "Restore lines of an export; answers how many are in"
)
ADOPT: Operation[Adopt, Transferred] = Operation(
    "import_foreign", "POST", "import/foreign", Adopt, Transferred, "write", "Add another program's records"
)
APPLIED: Operation[Resend, Applied] = Operation(
    "find_receipts",
    "POST",
    "observations/receipts",
    Resend,
    Applied,
    "write",
    "Which observations' ids have been applied",
)

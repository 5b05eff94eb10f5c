"""Checked rows as columns, and the request that stores a batch of them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from graphmem.core.values import DERIVED_ID
from graphmem.episodic.episodes.schema import Observation
from graphmem.exchange.ingest.external_sort import Records
from graphmem.exchange.ingest.fingerprints import ID_BYTES
from graphmem.exchange.ingest.readings import Template
from graphmem.exchange.ingest.schema import LogRows, readings_in

NO_TIME, NO_TEMPLATE = -(2**63), -1
ROW = np.dtype(
    [
        ("time", "i8"),
        ("line", "i8"),
        # The number of its template.
        ("form", "i4"),
        ("digest", f"S{ID_BYTES}"),
        # A checksum of the names that the row was given after its digest was taken.
        ("naming", "u1"),
        # Its reading, if it has just one.
        ("value", "f8"),
        # About how many characters it takes to send.
        ("size", "i4"),
        ("has_own_id", "?"),
        ("file", "i4"),
        ("position", "i8"),
        # Which of its file's equal rows it is, from 1.
        ("copy", "i4"),
        ("key", "i8"),
    ]
)


class Spooled(NamedTuple):
    """One row. Its observation has its id."""

    file: str
    line: int
    derived_id: bool
    observation: dict[str, Any]

    @property
    def id(self) -> str:
        return str(self.observation["id"])


@dataclass(frozen=True)
class Rows:
    cells: Records
    # By position, the id if no digest gives it, and as JSON the observation or else several readings.
    bodies: dict[int, tuple[str | None, bytes]]
    templates: list[Template]
    files: list[str]

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, which: Any) -> "Rows":
        return replace(self, cells=self.cells[which])

    def __iter__(self) -> Iterator[Spooled]:
        columns = self.cells[["file", "line", "has_own_id", "form", "time", "value", "position"]].tolist()
        for id_, (file, line, is_own, form, time, value, position) in zip(self._ids(), columns, strict=True):
            key, body = self.bodies.get(position, (None, b""))
            said: Any = json.loads(body) if body else [value]
            fields = said if form == NO_TEMPLATE else self.templates[form].filled(time, said)
            yield Spooled(self.files[file], line, not is_own, {"id": key or id_} | fields)

    def with_words(self) -> "Rows":
        """Leaves out those that hold nothing but readings."""
        forms = np.unique(self.cells["form"]).tolist()
        return self[np.isin(self.cells["form"], [n for n in forms if n < 0 or self.templates[n].has_words])]

    def request(self) -> LogRows:
        """A row with text, an id of its own or no time keeps its id, and gets a whole receipt."""
        forms, ids, times = self.cells["form"], self._ids(), self.cells["time"].tolist()
        used = np.unique(forms[forms != NO_TEMPLATE])
        templates = [self.templates[form].checked for form in used.tolist()]
        forms = np.where(forms == NO_TEMPLATE, -1, used.searchsorted(forms))
        counts = np.array([*map(readings_in, templates), 0])[forms]
        values, ends = self.cells["value"].repeat(counts), counts.cumsum()
        for at in np.flatnonzero(counts > 1).tolist():
            values[ends[at] - counts[at] : ends[at]] = json.loads(self.bodies[self.cells["position"][at]][1])
        observations = []
        for at, row in zip(np.flatnonzero(forms < 0).tolist(), self[forms < 0], strict=True):
            if row.derived_id and times[at] != NO_TIME and "text" not in row.observation:
                del row.observation["id"]
            else:
                ids[at], times[at] = "", 0
            observations.append(Observation.model_validate(row.observation))
        return LogRows.model_construct(
            templates=templates,
            observations=observations,
            forms=forms.tolist(),
            times=times,
            values=values.tolist(),
            ids=ids,
            namings=self.cells["naming"].tolist(),
        )

    def _ids(self) -> list[str]:
        digests = self.cells["digest"].tobytes().hex(" ", ID_BYTES).split()
        ids, copies = [DERIVED_ID + digest for digest in digests], self.cells["copy"]
        for at in np.flatnonzero(copies > 1).tolist():
            ids[at] += f"-{copies[at]}"
        return ids


def numbered(cells: Records) -> Records:
    """Numbers each file's equal rows, so that all count, and drops those that an earlier file has.

    The rows are in order of time, and equal ones have the same.
    """
    tied = cells["time"][1:] == cells["time"][:-1]
    tied = (np.append(tied, False) | np.append(False, tied)) & (cells["time"] != NO_TIME)
    at = np.flatnonzero(tied & ~cells["has_own_id"])
    at = at[np.lexsort((cells["position"][at], cells["digest"][at]))]
    count = np.arange(len(at))
    cells["copy"][at] = 1 + count - np.maximum.accumulate(count * _begins_run(cells[at], "file"))
    at = at[np.lexsort((cells["copy"][at], cells["digest"][at]))]
    repeats = at[~_begins_run(cells[at], "copy")]
    return np.delete(cells, repeats) if len(repeats) else cells


def _begins_run(cells: Records, field: str) -> Any:
    """Which rows differ from the one before, in their digest or in this field."""
    begins = np.ones(len(cells), np.bool_)
    begins[1:] = (cells["digest"][1:] != cells["digest"][:-1]) | (cells[field][1:] != cells[field][:-1])
    return begins

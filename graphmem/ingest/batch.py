"""Batch validation: every file is parsed and checked before anything is written."""

import sqlite3
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from graphmem.core.errors import Error
from graphmem.core.validation import describe_problems
from graphmem.episodes.schema import Observation
from graphmem.ingest.lookup import Lookup, describe
from graphmem.ingest.progress import Progress, unwatched
from graphmem.ingest.reader import FileReader, Options
from graphmem.ingest.source import LISTED_LINES, STANDARD_INPUT, BadRow, Entry, open_source
from graphmem.ingest.spool import Spool, fingerprint

FOLDER_LOG = "observations.jsonl"


@dataclass(frozen=True)
class Reading:
    """How one file was understood. `empty` counts the rows that had nothing to store."""

    file: str
    layout: str
    columns: dict[str, list[str]]
    warnings: list[str]
    empty: int = 0


@dataclass
class Batch:
    """`literal` has some of the rows again, read by their columns' names alone, as a space may hold them."""

    spool: Spool
    literal: Spool
    readings: list[Reading] = field(default_factory=list)


@contextmanager
def read_files(
    names: Sequence[str | Path], options: Options, watching: AbstractContextManager[Progress] | None = None
) -> Iterator[Batch]:
    """Every row of the files, sorted into observations and bad rows. `-` is standard input.

    `watching` is entered while the files are read, and gives the function that is told how far that is.
    """
    try:
        with closing(Spool()) as spool, closing(Spool()) as literal:
            batch = Batch(spool, literal)
            with watching or nullcontext(unwatched) as on_progress:
                batch.readings = [_read(name, options, batch, on_progress) for name in names]
            yield batch
    except sqlite3.OperationalError as error:
        raise Error(
            f"The rows can't be kept in {tempfile.gettempdir()} while they are checked: {error}. "
            "Make room there, or set TMPDIR"
        ) from error


def _read(name: str | Path, options: Options, batch: Batch, on_progress: Progress) -> Reading:
    if name != STANDARD_INPUT and Path(name, FOLDER_LOG).is_file():
        name = Path(name, FOLDER_LOG)
    with open_source(name, options.encoding) as source:
        reader = FileReader(source, options)
        source.on_progress = on_progress
        batch.spool.begin(source.name)
        for warning in spool_entries(reader.entries(), batch.spool, reader.legend, options.lookup):
            source.notice(warning)
        if reader.native:
            batch.spool.keep_order()
        batch.literal.begin(source.name)
        spool_entries(reader.literal_entries(), batch.literal, {}, None)
        return Reading(source.name, reader.layout, reader.columns, list(source.notices), reader.empty.count)


def spool_entries(
    entries: Iterable[Entry | BadRow], spool: Spool, legend: dict[str, str], lookup: Lookup | None
) -> list[str]:
    """Checks, names and spools the entries of any kind of source. Returns warnings."""
    unplaced: dict[str, None] = {}
    for entry in entries:
        if isinstance(entry, BadRow):
            spool.reject(*entry)
            continue
        missing = _add(entry, spool, legend, lookup)
        if lookup and len(unplaced) <= LISTED_LINES:
            unplaced |= dict.fromkeys(missing)
    more = " and more" if len(unplaced) > LISTED_LINES else ""
    return [f"not in the lookup file: {', '.join(list(unplaced)[:LISTED_LINES])}{more}"] if unplaced else []


def _add(entry: Entry, spool: Spool, legend: dict[str, str], lookup: Lookup | None) -> list[str]:
    observation, missing = entry.observation, []
    try:
        # Taken before any naming, so that naming one more sensor doesn't make its old rows new.
        digest = fingerprint(Observation.model_validate(observation))
        if entry.naming:
            observation["entities"] = [sensor | entry.naming for sensor in observation["entities"]]
        if legend or lookup:
            missing = describe(observation, legend, lookup or Lookup({}))
        if entry.firing:
            observation["events"] = [_firing(sensor) for sensor in observation.get("entities", ())]
        if legend or lookup or entry.firing or entry.naming:
            Observation.model_validate(observation)
    except ValidationError as error:
        spool.reject(entry.line, describe_problems(error.errors()))
    else:
        spool.add(entry.line, entry.time, digest, observation)
    return missing


def _firing(sensor: dict[str, Any]) -> str:
    """No change of state makes this event, and without it nothing is learned of what follows what."""
    state = sensor.get("state")
    return f"{sensor.get('label') or sensor.get('guid')} {state if isinstance(state, str) else 'active'}"

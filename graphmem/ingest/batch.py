"""Batch validation: every file is parsed and checked before anything is written."""

import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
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
from graphmem.ingest.reader import LISTED_LINES, Entry, FileReader, Options
from graphmem.ingest.source import BadRow, open_source
from graphmem.ingest.spool import Spool, fingerprint


@dataclass(frozen=True)
class Reading:
    """How one file was understood."""

    file: str
    layout: str
    columns: dict[str, list[str]]
    warnings: list[str]


@dataclass
class Batch:
    spool: Spool
    readings: list[Reading] = field(default_factory=list)


@contextmanager
def read_files(
    names: Sequence[str | Path], options: Options, watching: AbstractContextManager[Progress] | None = None
) -> Iterator[Batch]:
    """Every row of the files, sorted into observations and bad rows. `-` is standard input.

    `watching` is entered while the files are read, and gives the function that is told how far that is.
    """
    try:
        with closing(Spool()) as spool:
            with watching or nullcontext(unwatched) as on_progress:
                readings = [_read(name, options, spool, on_progress) for name in names]
            yield Batch(spool, readings)
    except sqlite3.OperationalError as error:
        raise Error(
            f"The rows can't be kept in {tempfile.gettempdir()} while they are checked: {error}. "
            "Make room there, or set TMPDIR"
        ) from error


def _read(name: str | Path, options: Options, spool: Spool, on_progress: Progress) -> Reading:
    with open_source(name, options.encoding) as source:
        reader = FileReader(source, options)
        source.on_progress = on_progress
        spool.begin(source.name)
        unplaced: dict[str, None] = {}
        rows = 0
        for entry in reader.entries():
            rows += 1
            if isinstance(entry, BadRow):
                spool.reject(*entry)
                continue
            missing = _add(entry, spool, reader.legend, options.lookup)
            if options.lookup and len(unplaced) <= LISTED_LINES:
                unplaced |= dict.fromkeys(missing)
        if not rows:
            source.notice("it has no rows")
        if reader.native:
            spool.keep_order()
        if unplaced:
            more = " and more" if len(unplaced) > LISTED_LINES else ""
            source.notice(f"not in the lookup file: {', '.join(list(unplaced)[:LISTED_LINES])}{more}")
        return Reading(source.name, reader.layout, reader.columns, list(source.notices))


def _add(entry: Entry, spool: Spool, legend: dict[str, str], lookup: Lookup | None) -> list[str]:
    observation, missing = entry.observation, []
    try:
        # Taken before the lookup, so that naming one more sensor doesn't make its old rows new.
        digest = fingerprint(Observation.model_validate(observation))
        if legend or lookup:
            missing = describe(observation, legend, lookup or Lookup({}))
        if entry.firing:
            observation["events"] = [_firing(sensor) for sensor in observation.get("entities", ())]
        if legend or lookup or entry.firing:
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

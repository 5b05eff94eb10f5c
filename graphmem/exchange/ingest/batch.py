"""Batch validation: every file is parsed and checked before anything is written."""

import sqlite3
import tempfile
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from graphmem.core.errors import Error, InvalidInput
from graphmem.core.handle import Send
from graphmem.core.times import to_micros
from graphmem.core.validation import describe_problems
from graphmem.episodic.episodes.schema import Observation
from graphmem.exchange.ingest.fingerprints import fingerprint
from graphmem.exchange.ingest.formats import trajectories
from graphmem.exchange.ingest.formats.logs.lookup import Lookup, describe
from graphmem.exchange.ingest.formats.logs.plain_rows import PlainRows
from graphmem.exchange.ingest.formats.logs.reader import FileReader, Options, origin_of
from graphmem.exchange.ingest.formats.memories import Memories, holds_memories, read_memories
from graphmem.exchange.ingest.formats.recorder import Recorder, is_recorder
from graphmem.exchange.ingest.progress import Progress, unwatched
from graphmem.exchange.ingest.readings import Template, Values, shape_of, text_of, with_stand_ins
from graphmem.exchange.ingest.schema import Home
from graphmem.exchange.ingest.source import LISTED_LINES, STANDARD_INPUT, BadRow, Entry, Source, open_source
from graphmem.exchange.ingest.spool import Spool

FOLDER_LOG = "observations.jsonl"
BAG_SUFFIXES, BAG_METADATA = (".mcap", ".db3", ".bag"), "metadata.yaml"
MAX_TEMPLATES = 20_000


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
    send: Send | None = None
    homes: list[Home] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    memories: Memories = field(default_factory=Memories)


@contextmanager
def read_files(
    names: Sequence[str | Path],
    options: Options,
    watching: AbstractContextManager[Progress] | None = None,
    send: Send | None = None,
) -> Iterator[Batch]:
    """Every row of the files, sorted into observations and bad rows. `-` is standard input.

    `watching` is entered while the files are read, and gives the function that is told how far that is.
    `send` reaches the space, whose entities a recorder's are matched with.
    """
    try:
        with closing(Spool()) as spool, closing(Spool()) as literal:
            batch = Batch(spool, literal, send)
            with watching or nullcontext(unwatched) as on_progress:
                bags = {name: parts for name in names if (parts := bag_files(Path(name)))}
                batch.readings = [
                    _read(name, options, batch, on_progress) for name in names if name not in bags
                ]
                batch.readings += _read_bags(
                    [part for parts in bags.values() for part in parts], options, batch
                )
            spool.finish()
            literal.finish()
            yield batch
    except sqlite3.OperationalError as error:
        raise Error(
            f"The rows can't be kept in {tempfile.gettempdir()} while they are checked: {error}. "
            "Make room there, or set TMPDIR"
        ) from error


def _read(name: str | Path, options: Options, batch: Batch, on_progress: Progress) -> Reading:
    if is_recorder(Path(name)):
        return _read_recorder(Path(name), options, batch)
    if name != STANDARD_INPUT and Path(name, FOLDER_LOG).is_file():
        name = Path(name, FOLDER_LOG)
    with open_source(name, options.encoding) as source:
        if options.mapping in ({}, {"pose": trajectories.COLUMNS}) and trajectories.is_trajectory(source):
            return _read_trajectory(source, options, batch)
        if holds_memories(source, options):
            return _read_memories(source, options, batch)
        reader = FileReader(source, options)
        source.on_progress = on_progress
        batch.spool.begin(source.name)
        plain = reader.prepare(batch.spool)
        for warning in spool_entries(
            reader.entries(plain), batch.spool, reader.legend, options.lookup, plain
        ):
            source.notice(warning)
        if reader.native:
            batch.spool.keep_order()
        batch.literal.begin(source.name)
        with suppress(InvalidInput):
            if literal := reader.literal():
                plain = literal.prepare(batch.literal)
                spool_entries(literal.entries(plain), batch.literal, {}, None, plain)
        return Reading(source.name, reader.layout, reader.columns, list(source.notices), reader.empty.count)


def _read_memories(source: Source, options: Options, batch: Batch) -> Reading:
    batch.spool.begin(source.name)
    batch.literal.begin(source.name)
    for row in read_memories(source, options, batch.memories):
        batch.spool.reject(*row)
    return Reading(source.name, "another program's memories", {}, list(source.notices))


def _read_trajectory(source: Source, options: Options, batch: Batch) -> Reading:
    batch.spool.begin(source.name)
    batch.literal.begin(source.name)
    spool_entries(trajectories.trajectory_entries(source, origin_of(options)), batch.spool, {}, None)
    return Reading(source.name, "a TUM trajectory", {"pose": trajectories.COLUMNS}, list(source.notices))


def bag_files(path: Path) -> list[Path]:
    """What to open if the path is a bag. A recorder that was killed leaves a folder without its metadata."""
    if not path.is_dir():
        return [path] * (path.suffix in BAG_SUFFIXES)
    if (path / FOLDER_LOG).exists():
        return []
    return (
        [path]
        if (path / BAG_METADATA).is_file()
        else sorted(p for p in path.iterdir() if p.suffix in BAG_SUFFIXES)
    )


def _read_bags(paths: list[Path], options: Options, batch: Batch) -> Iterator[Reading]:
    if not paths:
        return
    try:
        from graphmem.exchange.ingest.formats.ros.bags import Bag, kind_of_bag, recordings_among
    except ImportError:
        raise InvalidInput(
            f"{paths[0]} is a ROS bag, which needs the extra `ros`; "
            "in the checkout, run: pip install '.[ros]'"
        ) from None
    for parts in recordings_among(paths):
        bag, name = Bag(parts, options), str(parts[0])
        batch.spool.begin(name)
        batch.literal.begin(name)
        warnings = spool_entries(bag.entries(), batch.spool, {}, options.lookup)
        layout = kind_of_bag(parts[0]) + f" in {len(parts)} files" * (len(parts) > 1)
        yield Reading(name, layout, bag.topics, bag.warnings + warnings)


def _read_recorder(path: Path, options: Options, batch: Batch) -> Reading:
    recorder = Recorder(path)
    batch.spool.settled.add(str(path))
    batch.spool.begin(str(path))
    batch.literal.begin(str(path))
    warnings = spool_entries(recorder.entries(batch.send), batch.spool, {}, options.lookup)
    batch.homes.append(recorder.home)
    return Reading(str(path), "Home Assistant's recorder", {}, warnings + recorder.warnings)


def spool_entries(
    entries: Iterable[Entry | BadRow],
    spool: Spool,
    legend: dict[str, str],
    lookup: Lookup | None,
    plain: PlainRows | None = None,
) -> list[str]:
    """Checks, names and spools the entries of any kind of source. Returns warnings."""
    unplaced: dict[str, None] = {}
    # By shape, the spool's number for a template, or None where rows of that shape can't have one.
    forms: dict[Hashable, int | None] = {}
    for entry in entries:
        if isinstance(entry, BadRow):
            spool.reject(*entry)
            continue
        shape, values = shape_of(entry) or (None, ())
        if (form := forms.get(shape)) is None:
            # Words that never come again must leave room for the sensors.
            if shape and shape not in forms and len(forms) < MAX_TEMPLATES // (1 if values else 2):
                template = _template(entry, values, legend, lookup)
                form = forms[shape] = template and spool.add_template(template)
            try:
                digest, naming, missing = _named(entry, legend, lookup)
            except ValidationError as error:
                spool.reject(entry.line, describe_problems(error.errors()))
                continue
            if lookup and len(unplaced) <= LISTED_LINES:
                unplaced |= dict.fromkeys(missing)
        if form is None or entry.time is None:
            spool.add(entry.line, entry.time, digest, entry.observation, naming)
            continue
        spool.add_reading(entry.line, to_micros(entry.time, UTC), form, values)
        if plain:
            plain.learn(entry.line, form, values)
    more = " and more" if len(unplaced) > LISTED_LINES else ""
    return [f"not in the lookup file: {', '.join(list(unplaced)[:LISTED_LINES])}{more}"] if unplaced else []


def _named(entry: Entry, legend: dict[str, str], lookup: Lookup | None) -> tuple[bytes, int, list[str]]:
    """Checks the entry, and names it in place. Returns its digest, its naming, and what `lookup` lacks."""
    observation, missing = entry.observation, []
    # Taken before any naming, so that naming one more sensor doesn't make its old rows new.
    digest = fingerprint(Observation.model_validate(observation))
    if entry.naming:
        observation["entities"] = [sensor | entry.naming for sensor in observation["entities"]]
    if legend or lookup:
        missing = describe(observation, legend, lookup or Lookup({}))
    if entry.firing:
        observation["events"] = [_firing(sensor, entry.firing) for sensor in observation.get("entities", ())]
    named = (
        fingerprint(Observation.model_validate(observation))
        if legend or lookup or entry.firing or entry.naming
        else digest
    )
    if entry.cause:
        observation["caused_by"] = entry.cause
    return digest, 0 if named == digest else 1 + named[0] % 255, missing


def _template(entry: Entry, values: Values, legend: dict[str, str], lookup: Lookup | None) -> Template | None:
    """None if the entry is bad, or if a lookup may turn its numbers into words."""
    stand_in = with_stand_ins(entry, values)
    codes = [thing.get("guid") or thing.get("label") for thing in stand_in.observation["entities"]]
    try:
        text = text_of(stand_in, values)
        _, naming, _ = _named(stand_in, legend, lookup)
    except ValidationError:
        return None
    labels = [
        thing.get("label") for thing in (*entry.observation["entities"], *stand_in.observation["entities"])
    ]
    if text is None or (lookup and lookup.names_states([*codes, *labels])):
        return None
    del stand_in.observation["time"]
    template = Template(stand_in.observation, Observation.model_validate(stand_in.observation), text, naming)
    # Spaces hold a checksum of the naming of each single row with a word, which no template would give.
    return None if naming and template.has_words else template


def _firing(sensor: dict[str, Any], verb: bool | str) -> str:
    """No change of state makes this event, and without it nothing is learned of what follows what."""
    state = verb if isinstance(verb, str) else sensor.get("state")
    return f"{sensor.get('label') or sensor.get('guid')} {state if isinstance(state, str) else 'active'}"

"""Commands that move files in and out."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import datetime, tzinfo
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console

import graphmem
from graphmem.cli.common import (
    SPACE,
    STORE,
    AsJson,
    Space,
    Store,
    counted,
    numbers,
    print_json,
    print_table,
    safe,
    say,
)
from graphmem.core.errors import InvalidInput
from graphmem.core.geometry import View
from graphmem.core.handle import connection_of
from graphmem.core.times import zone_named
from graphmem.episodic.episodes.schema import Observation
from graphmem.exchange.ingest.schema import TimeUnit
from graphmem.exchange.transfer.schema import Transferred
from graphmem.memory import Memory
from graphmem.semantic.graph.schema import INFO

# The readers are imported on use, so that the other commands start quickly.
if TYPE_CHECKING:
    from graphmem.exchange.ingest.batch import Batch
    from graphmem.exchange.ingest.progress import Progress

commands = typer.Typer()

SHOWN_OBSERVATIONS = 5
SHOWN_BAD_ROWS = 10

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The export's folder.")]
SkipBad = Annotated[bool, typer.Option("--skip-bad", help="Leave bad rows out, and list them.")]


@commands.command()
def ingest(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            help="JSON Lines, JSON, CSV, TSV or aligned text, gzipped or not; - is standard input. "
            "A folder stands for its observations.jsonl, or else for its Markdown and text files. "
            "ROS bags, TUM trajectories, mem0's dumps and the MCP memory server's file are read too."
        ),
    ] = None,
    mapping: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="FIELD=COLUMN", help="Which column fills a field: location=Place."),
    ] = None,
    lookup: Annotated[Path | None, typer.Option(help="A table of sensors' names, rooms and states.")] = None,
    timezone: Annotated[str | None, typer.Option(help="The zone of times that have none.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2026.")
    ] = None,
    decimal_comma: Annotated[
        bool | None, typer.Option("--decimal-comma/--decimal-point", help="How to read 1,234.")
    ] = None,
    time_unit: Annotated[TimeUnit | None, typer.Option(help="The unit of times that are numbers.")] = None,
    encoding: Annotated[str | None, typer.Option(help="If not Unicode or Windows-1252.")] = None,
    records: Annotated[
        str | None, typer.Option(metavar="PATH", help="Where nested JSON has its records: data.items.")
    ] = None,
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help="When the recording began that times count from.")
    ] = None,
    text_states: Annotated[
        bool, typer.Option("--text-states", help="Keep states such as 1.10 and 0042 as text.")
    ] = False,
    frame: Annotated[str, typer.Option(help="In a bag, the frame that is the map's.")] = "map",
    view: Annotated[
        str | None,
        typer.Option(metavar="RANGE,FOV", help="What a bag's detector sees, in metres and radians."),
    ] = None,
    skip_bad: SkipBad = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the reading, and write nothing.")] = False,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Load logs of observations, or documents. Running it again resumes, and counts nothing twice."""
    from graphmem.exchange.ingest.batch import read_files
    from graphmem.exchange.ingest.formats.documents import holds_documents
    from graphmem.exchange.ingest.formats.logs.columns import parse_mapping
    from graphmem.exchange.ingest.formats.logs.lookup import read_lookup
    from graphmem.exchange.ingest.formats.logs.reader import Options
    from graphmem.exchange.ingest.writing import drop_read_before, reject_taken_ids

    if not files and sys.stdin.isatty():
        raise InvalidInput("name a file to ingest, or pipe one in")
    options = Options(
        parse_mapping(mapping or ()),
        day_first=day_first,
        time_unit=time_unit,
        decimal_comma=decimal_comma,
        encoding=encoding,
        records=records,
        start=start,
        text_states=text_states,
        frame=frame,
        view=_view(view) if view else None,
        lookup=read_lookup(lookup) if lookup else None,
    )
    if options.lookup:
        _warn(options.lookup.warnings)
    unmade = "://" not in store and not Path(store).expanduser().exists()
    with graphmem.open(":memory:" if dry_run and unmade else store, space) as opened:
        mem, zone = _in_zone(opened, timezone)
        if documents := [name for name in files or () if holds_documents(name, replace(options, zone=zone))]:
            if logs := [name for name in files or () if name not in documents]:
                raise InvalidInput(f"{logs[0]} is not a document, as {documents[0]} is; ingest them apart")
            _load_documents(mem, documents, encoding, dry_run, as_json)
            return
        send = connection_of(mem).send
        with read_files(files or ["-"], replace(options, zone=zone), _progress("Reading"), send) as batch:
            _warn_of_known(drop_read_before(send, batch.spool, batch.literal))
            reject_taken_ids(send, batch.spool)
            _warn([f"{each.file}: {text}" for each in batch.readings for text in each.warnings])
            if any(batch.memories.counts().values()):
                _load_memories(mem, batch, skip_bad, dry_run, as_json)
            elif dry_run:
                _show_reading(batch, zone, as_json)
                _judge_bad_rows(batch, skip_bad)
            else:
                _load(mem, batch, skip_bad, as_json)


@commands.command()
def export(folder: Folder, store: Store = STORE, space: Space = SPACE, as_json: AsJson = False) -> None:
    """Write a whole space into a folder, as a backup or to move it."""
    if "://" not in store and not Path(store).expanduser().exists():
        raise InvalidInput(f"there is no store at {store}; name it with --store")
    with graphmem.open(store, space) as mem:
        result = mem.export(folder)
    _report(result, f"Exported {_counted(result)} from space {space} to {folder}.", as_json)


@commands.command("import")
def import_(
    folder: Folder,
    skip_bad: SkipBad = False,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Restore an export into an empty space, or add the files of an episodic-agent run."""
    from graphmem.exchange.transfer.backup import import_folder

    with graphmem.open(store, space) as mem, _progress("Importing") as on_progress:
        result = import_folder(connection_of(mem).send, folder, on_progress, skip_bad=skip_bad)
    repeats = f" {result.duplicates:,} records with a known id were left out." if result.duplicates else ""
    _report(result, f"Imported {_counted(result)} into space {space}.{repeats}", as_json)


def _view(text: str) -> dict[str, float]:
    if len(given := numbers(text)) != 2:
        raise InvalidInput(
            f"--view {text:.80}: give the range in metres and the angle in radians, as in 5,1.2"
        )
    return View(range=given[0], fov=given[1]).model_dump()


def _in_zone(mem: Memory, given: str | None) -> tuple[Memory, tzinfo]:
    """The zone of the files. A space without a zone takes it; one that has its own keeps that."""
    stored = connection_of(mem).call(INFO).timezone
    name = given or stored or connection_of(mem).scope.timezone
    return Memory(connection_of(mem).with_scope(timezone=stored or name)), zone_named(name)


def _load(mem: Memory, batch: "Batch", skip_bad: bool, as_json: bool) -> None:
    from graphmem.exchange.ingest.writing import describing, write

    if not skip_bad:
        _judge_bad_rows(batch, skip_bad)
    with _progress("Storing") as on_progress, describing(connection_of(mem).send, batch.homes):
        ingested = write(connection_of(mem).send, batch.spool, on_progress, skip_bad=skip_bad)
    skipped = _judge_bad_rows(batch, skip_bad)
    _warn_of_known(ingested.read_otherwise)
    if ingested.forgotten:
        remedy = "To load those that aren't stored, first run: graphmem forget --purge"
        _warn([f"{ingested.forgotten:,} rows were left out, as they may have been forgotten. {remedy}"])
    if as_json:
        counts = {"observed": ingested.observed, "duplicates": ingested.duplicates, "frozen": ingested.frozen}
        print_json(counts | _findings(batch))
    else:
        say(
            f"Stored {counted(ingested.observed, 'observation')} in space {mem.name}, "
            f"closing {counted(ingested.frozen, 'episode')}."
            + (f" {ingested.duplicates:,} were there already." if ingested.duplicates else "")
            + (f" Skipped {counted(skipped, 'bad row')}." if skipped else "")
        )


def _load_memories(mem: Memory, batch: "Batch", skip_bad: bool, dry_run: bool, as_json: bool) -> None:
    from graphmem.exchange.ingest.formats.memories import store_memories

    if batch.spool.count():
        raise InvalidInput("some of the files are logs, and some are memories; ingest them apart")
    skipped, counts = _judge_bad_rows(batch, skip_bad), batch.memories.counts()
    duplicates = 0 if dry_run else store_memories(connection_of(mem).send, batch.memories)
    read = ", ".join(f"{name}: {count:,}" for name, count in counts.items())
    if as_json:
        print_json(counts | {"duplicates": duplicates} | _findings(batch))
    elif dry_run:
        say(f"Read {read}. This was a dry run, so nothing was written.")
    else:
        say(
            f"Stored in space {mem.name}: {read}."
            + (f" {duplicates:,} of the notes were there already." if duplicates else "")
            + (f" Skipped {counted(skipped, 'bad row')}." if skipped else "")
        )


def _load_documents(
    mem: Memory, names: list[str], encoding: str | None, dry_run: bool, as_json: bool
) -> None:
    from graphmem.exchange.ingest.formats.documents import read_documents, store_documents

    shelf = read_documents(names, encoding)
    counts = {
        "documents": len(shelf.documents),
        "sections": sum(len(each.sections) for each in shelf.documents),
    }
    if not dry_run:
        with _progress("Storing") as on_progress:
            counts = store_documents(connection_of(mem).send, shelf, on_progress)
    _warn(shelf.warnings)
    read = f"{counted(counts['documents'], 'document')} in {counted(counts['sections'], 'section')}"
    if as_json:
        print_json(counts)
    elif dry_run:
        say(f"Read {read}. Nothing was written.")
    else:
        say(f"Stored {read} in space {mem.name}: {counts['added']:,} added, {counts['removed']:,} removed.")


def _warn_of_known(count: int) -> None:
    if count:
        _warn([f"{count:,} rows stay as an earlier ingest named them; erase to read them anew"])


def _judge_bad_rows(batch: "Batch", skip_bad: bool) -> int:
    count = batch.spool.count_rejected()
    if skip_bad:
        for row in batch.spool.rejected():
            print(f"skipped {safe(str(row))}", file=sys.stderr)
    elif count:
        first, *others = islice(batch.spool.rejected(), SHOWN_BAD_ROWS)
        _warn([str(row) for row in others])
        more = f" It is the first of {count:,} bad rows." if others else ""
        raise InvalidInput(f"{first}.{more} Nothing was written; --skip-bad leaves bad rows out")
    return count


def _findings(batch: "Batch") -> dict[str, Any]:
    bad = [row._asdict() for row in batch.spool.rejected()]
    return {"skipped": len(bad), "bad_rows": bad, "files": [asdict(reading) for reading in batch.readings]}


def _show_reading(batch: "Batch", zone: tzinfo, as_json: bool) -> None:
    first = [row.observation for row in islice(batch.spool.observations(), SHOWN_OBSERVATIONS)]
    since, until = (None if at is None else datetime.fromtimestamp(at, zone) for at in batch.spool.span())
    count = batch.spool.count()
    if as_json:
        reading = {
            "observations": count,
            "timezone": str(zone),
            "since": since,
            "until": until,
            "first": first,
        }
        print_json(reading | _findings(batch))
        return
    for each in batch.readings:
        say(f"{each.file}, read as {each.layout}")
        print_table("Columns", ["Field", "Column"], each.columns.items())
    print_table(
        f"The first observations (times in {zone})",
        ["Time", "End", "Location", "Entities", "Events", "Actor", "Text"],
        (_preview(observation, zone) for observation in first),
    )
    period = f" from {since:%Y-%m-%d %H:%M} to {until:%Y-%m-%d %H:%M}" if since and until else ""
    say(f"{counted(count, 'observation')}{period}. This was a dry run, so nothing was written.")


def _preview(fields: dict[str, Any], zone: tzinfo) -> list[Any]:
    seen = Observation.model_validate(fields)
    things = [(each.label or each.guid or each.category, each.state) for each in seen.entities]
    return [
        *(time and time.astimezone(zone) for time in (seen.time, seen.end_time)),
        (seen.location.label or seen.location.guid)
        if seen.location
        else seen.pose and [seen.pose.x, seen.pose.y],
        [name if state is None else f"{name} = {state}" for name, state in things],
        seen.events,
        seen.actor,
        [seen.text],
    ]


@contextmanager
def _progress(doing: str) -> Iterator["Progress"]:
    """A bar on a terminal's standard error, and nothing in a pipe or a log."""
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"warning: {safe(warning)}", file=sys.stderr)


def _counted(result: Transferred) -> str:
    return f"{result.episodes:,} episodes, {result.nodes:,} other nodes and {result.edges:,} edges"


def _report(result: Transferred, sentence: str, as_json: bool) -> None:
    _warn(result.warnings)
    if as_json:
        print_json(result)
    else:
        say(sentence)

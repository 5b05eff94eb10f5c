"""Commands for lessons, context and maintenance."""

import json
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

import graphmem
from graphmem.cli.common import (
    SPACE,
    STORE,
    AsJson,
    Space,
    Store,
    Stream,
    asking,
    print_json,
    print_table,
    safe,
    say,
)
from graphmem.cli.recall import Shared
from graphmem.core.errors import Error, InvalidInput
from graphmem.procedural.lessons.schema import Lesson
from graphmem.retrieval.context.schema import MIN_RELEVANCE, RELEVANT_LINES
from graphmem.upkeep.maintenance.schema import Cycle, Maintained

commands = typer.Typer()

Now = Annotated[str | None, typer.Option(help="Take this for the present.", metavar="TIME")]


@commands.command()
def reflect(
    task: Annotated[str, typer.Argument(help="What the agent was asked to do.")],
    trace: Annotated[
        typer.FileBinaryRead | None,
        typer.Option(help="A JSON list of messages or steps; - is standard input."),
    ] = None,
    outcome: Annotated[str | None, typer.Option(help="success, failure, partial, timeout or error.")] = None,
    error: Annotated[str | None, typer.Option(help="The error that ended the run.")] = None,
    id: Annotated[str | None, typer.Option(help="The run's id, which is applied once.")] = None,
    stream: Annotated[str | None, typer.Option(help="The stream that the run belongs to.")] = None,
    actor: Annotated[str | None, typer.Option(help="Whose run it was.")] = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Learn from a run of an agent."""
    steps = _read(trace)
    with graphmem.open(store, space) as mem, _plain_warnings():
        learned = mem.reflect(task, steps, outcome, error, id=id, stream=stream, actor=actor)
    if as_json:
        print_json(learned)
        return
    say(f"Outcome: {learned.outcome}")
    _print_lessons(learned.lessons)


@commands.command()
def lessons(store: Store = STORE, space: Space = SPACE, as_json: AsJson = False) -> None:
    """List the lessons, the most important first."""
    with asking(store, space) as mem:
        found = mem.lessons()
    if as_json:
        print_json(found)
    else:
        _print_lessons(found)


@commands.command()
def context(
    query: Annotated[str, typer.Argument(help="What the prompt is about.")] = "",
    messages: Annotated[
        typer.FileBinaryRead | None, typer.Option(help="A JSON list of messages; - is standard input.")
    ] = None,
    pending_call: Annotated[str | None, typer.Option(help="The tool that is about to be called.")] = None,
    stream: Stream = None,
    session: Annotated[str | None, typer.Option(help="The stream of the recent messages.")] = None,
    asker: Annotated[str | None, typer.Option(help="The actor that 'I' means.")] = None,
    k: Annotated[int, typer.Option("-k", "--k", help="The most recalled lines.")] = RELEVANT_LINES,
    min_relevance: Annotated[float, typer.Option(help="From 0 to 1.")] = MIN_RELEVANCE,
    budget: Annotated[int | None, typer.Option(help="The most tokens.")] = None,
    shared: Shared = None,
    lessons_from: Annotated[
        str | None, typer.Option(help="Add this space's lessons.", metavar="SPACE")
    ] = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Print the context for a prompt."""
    said = _read(messages)
    with asking(store, space) as mem, _plain_warnings():
        built = mem.context(
            query,
            messages=said,
            pending_call=pending_call,
            stream=stream,
            session=session,
            asker=asker,
            k=k,
            min_relevance=min_relevance,
            budget=budget,
            shared=[mem.space(name) for name in shared or ()],
            lessons_from=None if lessons_from is None else mem.space(lessons_from),
        )
    if as_json:
        print_json(built)
        return
    for line in built.text.splitlines():
        say(line)


@commands.command()
def maintain(
    all_spaces: Annotated[bool, typer.Option("--all", help="Every space of the store.")] = False,
    cycle: Annotated[Cycle, typer.Option(help="Hourly only freezes, expires and summarises.")] = "daily",
    max_age_days: Annotated[float | None, typer.Option(help="Prune notes unused for longer.")] = None,
    max_notes: Annotated[int | None, typer.Option(help="Prune the least valuable past this many.")] = None,
    thin_after_days: Annotated[float | None, typer.Option(help="Thin older readings to hours.")] = None,
    drop_after_days: Annotated[float | None, typer.Option(help="Forget older observations.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, and change nothing.")] = False,
    now: Now = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Freeze, expire, summarise, decay and dream, and prune if a limit is given."""
    reports, failures = [], []
    with asking(store, None if all_spaces else space) as mem:
        for name in mem.spaces() if all_spaces else [space]:
            try:
                reports.append(
                    mem.space(name).maintain(
                        cycle=cycle,
                        max_age_days=max_age_days,
                        max_notes=max_notes,
                        thin_after_days=thin_after_days,
                        drop_after_days=drop_after_days,
                        dry_run=dry_run,
                        now=now,
                    )
                )
            except Error as error:
                # One space's trouble must not keep the others from their upkeep.
                if not all_spaces or isinstance(error, InvalidInput):
                    raise
                failures.append(f"{name}: {error}")
    if as_json:
        print_json(reports if all_spaces else reports[0])
    else:
        _print_reports("Would be done" if dry_run else "Done", reports)
    if failures:
        raise Error(f"maintenance failed in {len(failures)} spaces; {failures[0]}")


@contextmanager
def _plain_warnings() -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        yield
    for each in caught:
        typer.echo(f"warning: {safe(str(each.message))}", err=True)


def _read(file: typer.FileBinaryRead | None) -> Any:
    try:
        return None if file is None else json.loads(file.read())
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{file.name if file else ''} is not a JSON list: {error}") from None


def _print_lessons(found: Iterable[Lesson]) -> None:
    rows = ((lesson.id, round(lesson.importance, 2), lesson.runs, lesson.text) for lesson in found)
    print_table("Lessons", ["id", "importance", "runs", "lesson"], rows)


def _print_reports(title: str, reports: list[Maintained]) -> None:
    names = [
        "frozen",
        "expired",
        "summaries",
        "decayed",
        "pruned",
        "strategies",
        "concepts",
        "thinned",
        "dropped",
    ]
    figures = ([getattr(report, name) for name in names] for report in reports)
    counts = ([len(each) if isinstance(each, list) else each for each in row] for row in figures)
    print_table(
        title, ["space", *names], ([report.space, *row] for report, row in zip(reports, counts, strict=True))
    )

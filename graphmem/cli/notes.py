"""`graphmem remember`, `notes`, `correct`, `reembed` and `extract`."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

import graphmem
from graphmem.cli.common import (
    SPACE,
    STORE,
    AsJson,
    Since,
    Space,
    Store,
    Stream,
    Until,
    asking,
    counted,
    print_json,
    print_table,
    say,
)
from graphmem.core.errors import InvalidInput, NotFound
from graphmem.core.models import cell
from graphmem.semantic.notes.schema import Note

commands = typer.Typer()

Text = Annotated[str, typer.Argument(help="The text, or - to read it from standard input.")]
About = Annotated[list[str] | None, typer.Option(help="A thing that it is about; repeat for more.")]
Tags = Annotated[list[str] | None, typer.Option(help="A tag; repeat for more.")]
MemoryType = Annotated[
    str | None, typer.Option("--memory-type", help="semantic, profile, sensory, episodic, …")
]
Importance = Annotated[float | None, typer.Option(help="From 0 to 1.")]


@commands.command()
def remember(
    text: Text,
    id: Annotated[str | None, typer.Option(help="An id, which is applied once.")] = None,
    key: Annotated[str | None, typer.Option(help="Replace the note that has this key.")] = None,
    about: About = None,
    tag: Tags = None,
    memory_type: MemoryType = None,
    importance: Importance = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Store a note."""
    with graphmem.open(store, space) as mem:
        note = mem.remember(
            _read(text), id=id, key=key, about=about, tags=tag, memory_type=memory_type, importance=importance
        )
    if as_json:
        print_json(note)
    else:
        say(f"Remembered {note.id}." if note else f"{id} was remembered and then forgotten; use a new id.")


@commands.command()
def notes(
    id: Annotated[str | None, typer.Argument(help="Show this note in full.")] = None,
    about: Annotated[str | None, typer.Option(help="Only those that mention this thing.")] = None,
    actor: Annotated[str | None, typer.Option(help="Only this actor's.")] = None,
    tag: Annotated[str | None, typer.Option(help="Only those with this tag.")] = None,
    memory_type: MemoryType = None,
    key: Annotated[str | None, typer.Option(help="Only the one with this key.")] = None,
    history: Annotated[bool, typer.Option("--history", help="Also those that were replaced.")] = False,
    since: Since = None,
    until: Until = None,
    stream: Stream = None,
    limit: Annotated[int, typer.Option(help="The most to list.")] = 20,
    offset: Annotated[int, typer.Option(help="How many to skip.")] = 0,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """List notes, newest first, or show one."""
    filters = {"about": about, "actor": actor, "tag": tag, "memory_type": memory_type, "stream": stream}
    with asking(store, space) as mem:
        if id is not None:
            return _show(mem.notes.get(id), id, as_json)
        found = mem.notes.list_all(
            since, until, key=key, history=history, order="newest", limit=limit, offset=offset, **filters
        )
    if as_json:
        return print_json(found)
    rows = [(note.id, note.time, note.actor, note.memory_type.value, cell(note.text)) for note in found]
    return print_table("Notes", ["id", "time", "actor", "type", "text"], rows)


@commands.command()
def correct(
    id: Annotated[str, typer.Argument(help="The note's id.")],
    text: Annotated[
        str | None, typer.Argument(help="Its new text, or - to read it from standard input.")
    ] = None,
    about: About = None,
    tag: Tags = None,
    memory_type: MemoryType = None,
    importance: Importance = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Change a note in place."""
    with asking(store, space) as mem:
        note = mem.notes.correct(
            id, text and _read(text), about=about, tags=tag, memory_type=memory_type, importance=importance
        )
    _show(note, id, as_json)


@commands.command()
def reembed(
    embedder: Annotated[
        str, typer.Option(help="minilm, sentence-transformers:MODEL, or MODULE:OBJECT for your own.")
    ] = "minilm",
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Give a space another embedder, and embed its notes. If it is interrupted, run it again."""
    chosen = _load(embedder, "embedder")
    with _opened_as_it_is(store, space) as mem, _counting("Embedding notes") as advance:
        count = mem.reembed(chosen, progress=advance)
    if as_json:
        print_json({"embedded": count})
    else:
        say(f"Embedded {count} notes.")


@commands.command()
def extract(
    extractor: Annotated[
        str | None,
        typer.Option(
            envvar="GRAPHMEM_EXTRACTOR",
            help="spacy, llm, or MODULE:OBJECT for your own.",
            show_default="spacy, or a server's own",
        ),
    ] = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Find the entities and facts in the notes that are stored. If it is interrupted, run it again."""
    name = extractor or (None if store.lower().startswith(("http://", "https://")) else "spacy")
    with (
        graphmem.open(store, space, extractor=name and _load(name, "extractor")) as mem,
        _counting("Reading notes") as advance,
    ):
        done = mem.extract(progress=advance)
    if as_json:
        print_json(done.model_dump())
    else:
        say(f"Read {counted(done.notes, 'note')}, and found {counted(done.facts, 'fact')}.")


@contextmanager
def _counting(doing: str) -> Iterator[Callable[[int], None]]:
    columns = SpinnerColumn(), doing, MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done: bar.advance(task, done)


def _opened_as_it_is(store: str, space: str) -> graphmem.Memory:
    """GRAPHMEM_EMBEDDER may already name the new embedder, with which the space refuses to open."""
    os.environ.pop("GRAPHMEM_EMBEDDER", None)
    return graphmem.open(store, space)


def _load(name: str, noun: str) -> Any:
    if ":" not in name or name.startswith("sentence-transformers:"):
        return name
    sys.path.append("")  # As `python -m` does, so that a module in the current folder is found.
    try:
        found = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InvalidInput(f"can't load the {noun} {name!r}: {error}") from None
    return found() if isinstance(found, type) else found


def _read(text: str) -> str:
    try:
        return sys.stdin.buffer.read().decode() if text == "-" else text
    except UnicodeDecodeError:
        raise InvalidInput("standard input is not UTF-8 text") from None


def _show(note: Note | None, id: str, as_json: bool) -> None:
    if note is None:
        raise NotFound(f"there is no note with id {id!r}")
    if as_json:
        return print_json(note)
    say(" · ".join(filter(None, [note.id, note.time.isoformat(" ", "seconds"), note.actor, *note.about])))
    for line in note.text.splitlines():
        say(line)
    return None

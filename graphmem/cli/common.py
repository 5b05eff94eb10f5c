"""The options that commands share, and how they print: tables for people, JSON for scripts."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic_core import to_json

import graphmem
from graphmem.core.errors import InvalidInput
from graphmem.core.models import cell
from graphmem.core.times import zone_named
from graphmem.engine.text.periods import period_named
from graphmem.memory import DEFAULT_SPACE, DEFAULT_STORE

if TYPE_CHECKING:
    from rich.console import Console


def _time_in_words(context: typer.Context, value: str | None) -> str | None:
    """Words such as "last Friday" stand for the start of what they name, as a bare ISO date does."""
    if value is None or not re.search(r"[A-Za-z]{2}|^\d\d?:\d\d$", value):
        return value
    store, space = context.params.get("store") or STORE, context.params.get("space") or SPACE
    with graphmem.open(":memory:" if _is_absent(store) else store, space) as mem:
        zone = zone_named(mem.stats().timezone)
    period = period_named(value, datetime.now(zone), zone)
    if period is None or period.since is None:
        raise InvalidInput(
            f"{value!r} is no time; give ISO 8601, Unix seconds, or words such as 'yesterday 6 pm' or '3 May'"
        )
    return period.since.isoformat()


# These two are read first, since a time in words needs the space's zone.
Store = Annotated[
    str,
    typer.Option(
        envvar="GRAPHMEM_STORE", is_eager=True, help="A file, :memory:, bolt://…, neo4j://… or http://…"
    ),
]
Space = Annotated[str, typer.Option(envvar="GRAPHMEM_SPACE", is_eager=True, help="The space to use.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
Since = Annotated[
    str | None, typer.Option(help="From this time on.", metavar="TIME", callback=_time_in_words)
]
Until = Annotated[
    str | None,
    typer.Option(help="Up to, but not including, this time.", metavar="TIME", callback=_time_in_words),
]
At = Annotated[str | None, typer.Option(help="As of this time.", metavar="TIME", callback=_time_in_words)]
Now = Annotated[str | None, typer.Option(help="When it is asked.", metavar="TIME", callback=_time_in_words)]
Stream = Annotated[str | None, typer.Option(help="Only this stream.")]

STORE, SPACE = DEFAULT_STORE, DEFAULT_SPACE

# A pipe has no width, and a wrapped row is hard to grep.
_PIPE_WIDTH = 240
_SHOWN_SPACES = 5
# Control characters, line separators, and the marks that reorder the text around them.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")


@contextmanager
def asking(store: str, space: str | None) -> Iterator[graphmem.Memory]:
    """Opens a space that should hold something, or without one the store.

    It makes no file, and says so if there was nothing, as after a typo.
    """
    absent = _is_absent(store)
    with graphmem.open(":memory:" if absent else store, space) as mem:
        reason = (
            f"there is no store at {store}; name one with --store" if absent else space and _emptiness(mem)
        )
        try:
            yield mem
        except graphmem.NotFound as error:
            if reason:
                raise graphmem.NotFound(f"{error} ({reason})") from None
            raise
        if reason:
            remark(reason)


def numbers(text: str) -> list[float]:
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise InvalidInput(
            f"{text!r:.80} is no point; give numbers with commas between, as in 1.5,-2"
        ) from None


def remark(text: str) -> None:
    print(f"graphmem: {safe(text)}", file=sys.stderr)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _is_absent(store: str) -> bool:
    return "://" not in store and store not in ("", ":memory:") and not Path(store).expanduser().exists()


def _emptiness(mem: graphmem.Memory) -> str | None:
    spaces = mem.spaces()
    if mem.name in spaces:
        return None
    others = ", ".join(spaces[:_SHOWN_SPACES]) + ", …" * (len(spaces) > _SHOWN_SPACES)
    return f"space {mem.name!r} is empty" + (f"; --space can name {others}" if spaces else "")


def console() -> "Console":
    # Rich is slow to load, and only tables and progress need it.
    from rich.console import Console

    return Console(
        markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else _PIPE_WIDTH
    )


def safe(text: str) -> str:
    """One line that can't steer the terminal."""
    return _CONTROL.sub(" ", text)


def say(text: str) -> None:
    print(safe(text), flush=True)


def print_json(value: Any) -> None:
    sys.stdout.buffer.write(to_json(value, indent=1) + b"\n")
    sys.stdout.buffer.flush()


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Users' text stays text. A table without rows is one line."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(*columns, title=Text(safe(title), "bold"), title_justify="left", box=box.SIMPLE_HEAD)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*(Text(safe(_shown(value))) for value in row))
    if table.row_count:
        console().print(table)
    else:
        say(f"{title}: none")


def _shown(value: Any) -> str:
    if isinstance(value, datetime):
        return value.replace(tzinfo=None).isoformat(" ", "seconds")
    return value if isinstance(value, str) else cell(value)

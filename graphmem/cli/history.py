"""Commands that ask how long, how often and how much."""

from datetime import timedelta
from typing import Annotated

import typer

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
    print_json,
    print_table,
    say,
)
from graphmem.episodic.history.schema import Every, Grouping

commands = typer.Typer()

Name = Annotated[str | None, typer.Argument(metavar="[ENTITY]", help="The same as --entity.")]
Entity = Annotated[str | None, typer.Option(help="Only of this entity.")]
Event = Annotated[str | None, typer.Option(help="Only of this event.")]
State = Annotated[str | None, typer.Option(help="Only of this state.")]
Location = Annotated[str | None, typer.Option(help="Only in this location and its parts.")]
Above = Annotated[float | None, typer.Option(help="While readings are above this.")]
Below = Annotated[float | None, typer.Option(help="While readings are below this.")]
Bridge = Annotated[float, typer.Option(help="A shorter pause ends no span.")]
Now = Annotated[str | None, typer.Option(help="Nothing later has happened. By default the clock.")]

BAR_WIDTH = 30
_FIGURES = ("min", "mean", "max", "first", "last", "increase", "sum", "unit")
_EIGHTHS = " ▏▎▍▌▋▊▉"


@commands.command()
def spans(
    name: Name = None,
    entity: Entity = None,
    event: Event = None,
    state: State = None,
    location: Location = None,
    stream: Stream = None,
    since: Since = None,
    until: Until = None,
    above: Above = None,
    below: Below = None,
    bridge_seconds: Bridge = 0,
    now: Now = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """List states, events or visits as intervals, oldest first."""
    with asking(store, space) as mem:
        found = mem.spans(
            _one(name, entity),
            event=event,
            state=state,
            location=location,
            stream=stream,
            since=since,
            until=until,
            above=above,
            below=below,
            bridge_seconds=bridge_seconds,
            now=now,
        )
    if as_json:
        print_json(found)
        return
    rows = (
        (s.start, s.end or "lasts", _duration(s.seconds), s.label, s.value, s.entity, s.location)
        for s in found
    )
    print_table("Spans", ["start", "end", "time", "what", "value", "entity", "location"], rows)


@commands.command()
def measure(
    name: Name = None,
    entity: Entity = None,
    event: Event = None,
    state: State = None,
    location: Location = None,
    stream: Stream = None,
    since: Since = None,
    until: Until = None,
    above: Above = None,
    below: Below = None,
    bridge_seconds: Bridge = 0,
    every: Annotated[Every | None, typer.Option(help="A row for each local period.")] = None,
    by: Annotated[Grouping | None, typer.Option(help="A row for each of these.")] = None,
    merge: Annotated[bool, typer.Option("--merge", help="Time in which spans overlap counts once.")] = False,
    ongoing: Annotated[
        bool, typer.Option("--ongoing", help="Count a span in every period it reaches.")
    ] = False,
    now: Now = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Count and time spans, or sum up readings, with a bar for each row."""
    with asking(store, space) as mem:
        found = mem.measure(
            _one(name, entity),
            event=event,
            state=state,
            location=location,
            stream=stream,
            since=since,
            until=until,
            above=above,
            below=below,
            bridge_seconds=bridge_seconds,
            every=every,
            by=by,
            merge=merge,
            ongoing=ongoing,
            now=now,
        )
    if as_json:
        print_json(found)
        return
    figures = [name for name in _FIGURES if any(getattr(row, name) is not None for row in found)]
    # A meter's sum is its increase.
    figures = [name for name in figures if name != "sum" or "increase" not in figures]
    names = ["start"] * bool(every) + ["key"] * bool(by) + ["count"]
    timed = "seconds" if any(row.seconds for row in found) else "count"
    drawn = next((name for name in ("increase", "sum", "mean") if name in figures), timed)
    rows = (
        [
            *(getattr(row, name) for name in names),
            _duration(row.seconds),
            *(getattr(row, name) for name in figures),
            bar,
        ]
        for row, bar in zip(found, _bars([getattr(row, drawn) or 0 for row in found]), strict=True)
    )
    columns = [by if by and name == "key" else name for name in names]
    print_table(
        "Measured", [*columns, "time", *figures, f"bars: {'time' if drawn == 'seconds' else drawn}"], rows
    )


@commands.command()
def define_state(
    entity: Annotated[str, typer.Argument(help="The sensor.")],
    name: Annotated[str, typer.Argument(help="The state, such as running.")],
    above: Above = None,
    below: Below = None,
    bridge_seconds: Bridge = 0,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Name a range of an entity's readings, so that it works as a state."""
    with graphmem.open(store, space) as mem:
        mem.define_state(entity, name, above=above, below=below, bridge_seconds=bridge_seconds)
    if as_json:
        print_json(None)
    else:
        say(f"Defined the state {name} of {entity}.")


def _one(name: str | None, entity: str | None) -> str | None:
    if name is not None and entity is not None:
        raise graphmem.InvalidInput("give the entity once, with or without --entity")
    return entity if name is None else name


def _bars(values: list[float]) -> list[str]:
    """They start at 0, or at the least value if that is negative."""
    base = min([0.0, *values])
    width = (max(values, default=0) - base) or 1
    eighths = [round(8 * BAR_WIDTH * (value - base) / width) for value in values]
    return [("█" * (length // 8) + _EIGHTHS[length % 8]).rstrip() for length in eighths]


def _duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))

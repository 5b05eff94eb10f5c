"""Commands that ask what usually happens, and what was odd."""

from datetime import timedelta
from typing import Annotated

import typer

from graphmem.cli.common import (
    SPACE,
    STORE,
    AsJson,
    At,
    Since,
    Space,
    Store,
    Stream,
    Until,
    asking,
    print_json,
    print_table,
    remark,
    safe,
)
from graphmem.core.handle import connection_of
from graphmem.episodic.prediction.schema import UNUSUAL
from graphmem.integrations.unknown_names import unknown_name

commands = typer.Typer()


@commands.command()
def predict(
    after: Annotated[str | None, typer.Option(help="After this event, entity or location.")] = None,
    at: At = None,
    stream: Stream = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Show the likely next events and locations, and what is expected here."""
    with asking(store, space) as mem:
        likely = mem.predict(after, at=at, stream=stream)
        if not (likely.events or likely.locations) and (doubt := unknown_name(mem, other=after)):
            remark(doubt)
    if as_json:
        print_json(likely)
        return
    for title, items in (("Next events", likely.events), ("Next locations", likely.locations)):
        rows = [(item.label, f"{item.probability:.0%}", item.count, _delay(item.seconds)) for item in items]
        print_table(title, ["label", "chance", "times", "delay"], rows)
    here = [(item.label, f"{item.probability:.0%}", item.count) for item in likely.entities]
    print_table("Expected here", ["label", "chance", "visits"], here)


@commands.command()
def unusual(
    since: Since = None,
    until: Until = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Show what was odd in a period, oddest first."""
    with asking(store, space) as mem:
        found = connection_of(mem).call(UNUSUAL, since=since, until=until)
    if found.warning:
        typer.echo(f"warning: {safe(found.warning)}", err=True)
    if as_json:
        print_json(found)
    else:
        rows = [(item.time, f"{item.score:.2f}", item.reason) for item in found.items]
        print_table("Unusual", ["time", "score", "reason"], rows)


def _delay(seconds: float | None) -> timedelta | None:
    return None if seconds is None else timedelta(seconds=round(seconds))

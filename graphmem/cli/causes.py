"""Commands that learn and tell causes and routines."""

from typing import Annotated

import typer

from graphmem.cli.common import SPACE, STORE, AsJson, At, Space, Store, asking, print_json, print_table, safe

commands = typer.Typer()


@commands.command()
def learn(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Change nothing.")] = False,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Learn causes and routines from the history."""
    with asking(store, space) as mem:
        learned = mem.learn(dry_run=dry_run)
    if as_json:
        print_json(learned)
    else:
        typer.echo(", ".join(f"{name}: {count:,}" for name, count in learned))


@commands.command()
def causes(
    effect: Annotated[str | None, typer.Argument(help="Only those of this event or entity.")] = None,
    cause: Annotated[str | None, typer.Option(help="Only the effects of this event or entity.")] = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Show what is known to cause what."""
    with asking(store, space) as mem:
        found = mem.causes(effect, cause=cause)
    if as_json:
        print_json(found)
        return
    rows = [(c.effect, c.cause, c.origin, f"{c.confidence:.0%}", c.count, c.delay_seconds) for c in found]
    print_table("Causes", ["effect", "cause", "origin", "confidence", "times", "seconds"], rows)


@commands.command()
def why(
    event: Annotated[str, typer.Argument(help="An event, or an entity for any of its changes.")],
    at: At = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Explain one occurrence of an event, by default the last."""
    with asking(store, space) as mem:
        told = mem.why(event, at=at)
    if as_json:
        print_json(told)
    elif told.cause is None:
        typer.echo(f"Nothing that is known explains {safe(told.effect)}.")
    else:
        rows = [
            (each.effect, each.cause, each.time, each.origin, each.evidence) for each in [told, *told.chain]
        ]
        print_table("Why", ["effect", "cause", "time", "origin", "evidence"], rows)


@commands.command()
def routines(store: Store = STORE, space: Space = SPACE, as_json: AsJson = False) -> None:
    """Show the routines that have been learned."""
    with asking(store, space) as mem:
        found = mem.routines()
    if as_json:
        print_json(found)
        return
    rows = [
        (
            each.id,
            each.label if each.named else None,
            each.start and f"{each.start:%H:%M}",
            "all" if len(each.weekdays) == 7 else " ".join(day[:3] for day in each.weekdays),
            len(each.occurrences),
            ", ".join(each.steps),
        )
        for each in found
    ]
    print_table("Routines", ["id", "name", "start", "days", "times", "steps"], rows)


@commands.command()
def name_routine(
    routine: Annotated[str, typer.Argument(help="Its id or label.")],
    name: Annotated[str | None, typer.Argument(help="Leave it out to take the name away.")] = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Give a routine a name, which then works wherever an event's does."""
    with asking(store, space) as mem:
        named = mem.name_routine(routine, name)
    if as_json:
        print_json(named)
    else:
        typer.echo(f"{named.id} is now {safe(named.label)}")

"""Commands that ask where things are, what happened when, and what changed."""

from collections.abc import Iterable
from typing import Annotated, Literal

import typer

import graphmem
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
    numbers,
    print_json,
    print_table,
    remark,
    say,
)
from graphmem.episodic.episodes.schema import Episode
from graphmem.episodic.history.schema import Change, Stay, Whereabouts
from graphmem.integrations.unknown_names import unknown_name

commands = typer.Typer()

Location = Annotated[str | None, typer.Option(help="Only in this location.")]
Limit = Annotated[int | None, typer.Option(help="Show at most this many.")]


@commands.command()
def where(
    entity: Annotated[str, typer.Argument(help="A label or guid.")],
    at: At = None,
    limit: Annotated[int, typer.Option(help="The most stays to show.")] = 10,
    nearest: Annotated[
        str | None, typer.Option(metavar="X,Y", help="Of several, the nearest to this.")
    ] = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Show where an entity was last seen, where it usually is, and where it may go next."""
    with asking(store, space) as mem:
        found = mem.where(entity, at, limit=limit, nearest=None if nearest is None else numbers(nearest))
    if as_json:
        print_json(found)
        return
    say(describe_last(found))
    if found.state is not None:
        say(f"State: {found.state}")
    _print_stays("History", found.history)
    usual = [
        (r.label, f"{r.probability:.0%}", round((r.seconds or 0) / 3600, 1), r.count) for r in found.usual
    ]
    print_table("Usual places", ["location", "share", "hours", "stays"], usual)
    print_table(
        "Likely next", ["location", "chance"], [(r.label, f"{r.probability:.0%}") for r in found.next]
    )


def describe_last(found: Whereabouts) -> str:
    if found.last is None:
        return f"{found.label} has not been seen in any location."
    spot = f"in {found.last.location}" if found.last.location else f"at {found.last.position}"
    seen = f"{found.label} was last seen {spot}, at {found.last.last_seen:%Y-%m-%d %H:%M:%S}"
    return f"{seen}, and is gone from there." if found.last.until else f"{seen}."


@commands.command()
def episodes(
    location: Location = None,
    since: Since = None,
    until: Until = None,
    stream: Stream = None,
    limit: Limit = None,
    offset: Annotated[int, typer.Option(help="Skip this many.")] = 0,
    order: Annotated[Literal["oldest", "newest"], typer.Option(help="Which come first.")] = "oldest",
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """List episodes by their start."""
    with asking(store, space) as mem:
        found = mem.episodes.list_all(
            since, until, location=location, stream=stream, order=order, limit=limit, offset=offset
        )
    if as_json:
        print_json(found)
    else:
        print_episodes("Episodes", found)


def print_episodes(title: str, found: Iterable[Episode]) -> None:
    print_table(
        title,
        ["id", "start", "location", "steps", "entities", "ended by"],
        ((e.id, e.start_time, e.location_label, e.step_count, e.entities, e.boundary_reason) for e in found),
    )


@commands.command()
def freeze(
    stream: Stream = None, store: Store = STORE, space: Space = SPACE, as_json: AsJson = False
) -> None:
    """Close the open frame, so that it becomes an episode."""
    with asking(store, space) as mem:
        episode = mem.freeze(stream)
    if as_json:
        print_json(episode)
    else:
        print_episodes("Frozen", [episode] if episode else [])


@commands.command()
def timeline(
    name: Annotated[str | None, typer.Argument(metavar="[ENTITY]", help="The same as --entity.")] = None,
    entity: Annotated[str | None, typer.Option(help="Only of this entity.")] = None,
    event: Annotated[str | None, typer.Option(help="Only of this event.")] = None,
    state: Annotated[str | None, typer.Option(help="Only in this state.")] = None,
    location: Location = None,
    stream: Stream = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """List exact occurrences, newest first."""
    if name is not None and entity is not None:
        raise graphmem.InvalidInput("give the entity once, with or without --entity")
    entity = entity if name is None else name
    with asking(store, space) as mem:
        found = mem.timeline(
            entity,
            event=event,
            state=state,
            location=location,
            stream=stream,
            since=since,
            until=until,
            limit=limit,
        )
        if not found and (doubt := unknown_name(mem, entity=entity, location=location, other=event)):
            remark(doubt)
    if as_json:
        print_json(found)
        return
    rows = (
        (o.time, o.end_time, o.label, o.location, o.state, round(o.surprise, 2), o.episode_id) for o in found
    )
    print_table("Occurrences", ["time", "end", "what", "location", "state", "surprise", "episode"], rows)


@commands.command()
def contents(
    location: str, at: At = None, store: Store = STORE, space: Space = SPACE, as_json: AsJson = False
) -> None:
    """List what is in a location and its parts."""
    with asking(store, space) as mem:
        found = mem.contents(location, at)
    if as_json:
        print_json(found)
    else:
        _print_stays(f"In {location}", found)


@commands.command()
def changes(
    location: Annotated[str | None, typer.Argument(help="Everywhere if left out.")] = None,
    since: Since = None,
    until: Until = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """List what appeared, vanished, moved or changed state."""
    with asking(store, space) as mem:
        found = mem.changes(location, since, until)
    if as_json:
        print_json(found)
        return
    print_changes("Changes", found)


def print_changes(title: str, found: list[Change]) -> None:
    columns = ["time", "entity", "change", "before", "after"]
    columns += ["from", "at"] if any(change.position for change in found) else []
    rows = ((c.time, c.label, c.kind, c.before, c.after, c.from_position, c.position) for c in found)
    print_table(title, columns, (row[: len(columns)] for row in rows))


def _print_stays(title: str, stays: Iterable[Stay]) -> None:
    rows = ((stay.label, stay.location, stay.since, stay.until, stay.position) for stay in stays)
    print_table(title, ["entity", "location", "since", "until", "position"], rows)

"""Commands that ask by position, and that name places on the map."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

import graphmem
from graphmem.cli.common import (
    SPACE,
    STORE,
    AsJson,
    At,
    Space,
    Store,
    asking,
    numbers,
    print_json,
    print_table,
    say,
)
from graphmem.cli.whereabouts import print_changes
from graphmem.core.errors import InvalidInput
from graphmem.core.handle import connection_of
from graphmem.core.times import zone_named
from graphmem.episodic.spatial.schema import Located, MappedPlace
from graphmem.semantic.graph.schema import INFO

commands = typer.Typer()
places = typer.Typer(help="List, define, rename and merge places.", no_args_is_help=True)
commands.add_typer(places, name="places")

Point = Annotated[str, typer.Argument(metavar="X,Y", help="A point in metres, or X,Y,Z.")]
# So that -1,2 is a point, and no option.
_TAKES_POINTS = {"ignore_unknown_options": True}


@commands.command(context_settings=_TAKES_POINTS)
def near(
    point: Point,
    radius: Annotated[float | None, typer.Option(help="The greatest distance, in metres.")] = None,
    category: Annotated[str | None, typer.Option(help="Only this category.")] = None,
    at: At = None,
    limit: Annotated[int, typer.Option(help="Show at most this many.")] = 20,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """List what is near a point, nearest first."""
    with asking(store, space) as mem:
        found = mem.near(numbers(point), radius, category=category, at=at, limit=limit)
    print_located(f"Near {point}", found, as_json)


@commands.command()
def instances(
    category: Annotated[str | None, typer.Argument(help="All if left out.")] = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """List the objects that are believed present."""
    with asking(store, space) as mem:
        print_located("Instances", mem.instances(category), as_json)


@commands.command()
def search(
    name: Annotated[str, typer.Argument(help="An entity, a category, or something never seen.")],
    start: Annotated[str | None, typer.Option(help="A location or X,Y to set out from.")] = None,
    at: At = None,
    limit: Annotated[int, typer.Option(help="Show at most this many.")] = 5,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Rank the places in which to look for something."""
    with asking(store, space) as mem:
        leads = mem.search(name, start and _point_or_name(start), at, limit=limit)
    if as_json:
        print_json(leads)
    else:
        rows = ((lead.label, f"{lead.probability:.0%}", lead.reason) for lead in leads)
        print_table(f"Where to look for {name}", ["place", "chance", "why"], rows)


@commands.command("correct-poses")
def correct_poses(
    file: Annotated[str, typer.Argument(help="The right poses: the TUM format, or JSON with time and pose.")],
    stream: Annotated[str | None, typer.Option(help="Whose poses they are.")] = None,
    start: Annotated[str | None, typer.Option(metavar="TIME", help="What its times count from.")] = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Correct past poses, with what was seen from them."""
    from graphmem.exchange.ingest.formats.logs.reader import Options, origin_of
    from graphmem.exchange.ingest.formats.trajectories import read_trajectory
    from graphmem.exchange.ingest.source import open_source

    with asking(store, space) as mem, open_source(file) as source:
        origin = origin_of(Options(zone=zone_named(connection_of(mem).call(INFO).timezone), start=start))
        done = mem.correct_poses(read_trajectory(source, origin), stream)
    if as_json:
        print_json(done)
    else:
        say(f"{done.poses:,} poses moved up to {done.farthest:g} m; {done.merged:,} duplicates merged.")


@commands.command("place-at", context_settings=_TAKES_POINTS)
def place_at(point: Point, store: Store = STORE, space: Space = SPACE, as_json: AsJson = False) -> None:
    """Show the location at a point."""
    with asking(store, space) as mem:
        place = mem.place_at(numbers(point))
    if as_json:
        print_json(place)
    else:
        say(place.label if place else f"No known place is at {point}.")


@commands.command(context_settings=_TAKES_POINTS)
def route(
    start: Annotated[str, typer.Argument(help="A location, an entity or X,Y.")],
    end: Annotated[str, typer.Argument(help="A location, an entity or X,Y.")],
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Show the shortest way along ways that were travelled."""
    with asking(store, space) as mem:
        found = mem.route(_point_or_name(start), _point_or_name(end))
    if as_json:
        print_json(found)
    else:
        say(f"{' → '.join(found.places)}: {found.distance:.1f} m")
        print_table("Waypoints", ["x", "y"], (point[:2] for point in found.waypoints))


@places.command("list")
def list_(store: Store = STORE, space: Space = SPACE, as_json: AsJson = False) -> None:
    """List the places on the map."""
    with asking(store, space) as mem:
        found = mem.places.list_all()
    if as_json:
        print_json(found)
    else:
        print_places(found)


@places.command(context_settings=_TAKES_POINTS)
def define(
    label: str,
    corners: Annotated[list[str], typer.Argument(metavar="X,Y...", help="The polygon's corners, in order.")],
    z: Annotated[str | None, typer.Option(metavar="LOW,HIGH", help="The heights that it covers.")] = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Name an area, for the past too."""
    polygon, heights = list(map(numbers, corners)), None if z is None else numbers(z)
    with graphmem.open(store, space) as mem:
        _show(mem.places.define(label, polygon=polygon, z=heights), as_json)


@places.command("from-map")
def from_map(
    file: Annotated[Path, typer.Argument(help="The YAML file of a ROS occupancy grid.")],
    z: Annotated[str | None, typer.Option(metavar="LOW,HIGH", help="The heights of this floor.")] = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Make a place of each room of a map, for the past too."""
    with graphmem.open(store, space) as mem:
        rooms = mem.places.from_map(file, z=None if z is None else numbers(z))
    if as_json:
        print_json(rooms)
    else:
        print_places(rooms)


@places.command()
def rename(
    place: str, label: str, store: Store = STORE, space: Space = SPACE, as_json: AsJson = False
) -> None:
    """Rename a place."""
    with asking(store, space) as mem:
        _show(mem.places.rename(place, label), as_json)


@places.command()
def merge(keep: str, other: str, store: Store = STORE, space: Space = SPACE, as_json: AsJson = False) -> None:
    """Make two places one, under the first one's name."""
    with asking(store, space) as mem:
        _show(mem.places.merge(keep, other), as_json)


def show_patrols(store: str, space: str, as_json: bool) -> None:
    """`graphmem demo --robot`."""
    from graphmem.demo import robot

    with graphmem.open(store, space) as mem:
        robot.load(mem)
        mapped, things, changes = mem.places.list_all(), mem.instances(), mem.changes(since=robot.NOON)
        answers = {question: mem.ask(question) for question in robot.QUESTIONS}
        way = mem.route("kitchen", "mug")
    if as_json:
        print_json(
            {"places": mapped, "instances": things, "changes": changes, "answers": answers, "route": way}
        )
        return
    say(
        f"A simulated robot's two patrols are in space {space!r}. It gave poses and detections, and one name."
    )
    say("")
    print_places(mapped)
    print_located("Objects", things)
    print_changes("What the second patrol found", changes)
    for question, answer in answers.items():
        say(f"Ask: {question}")
        say(f"  {answer}")
    say(f"From the kitchen to the mug: {' → '.join(way.places)}, {way.distance:.0f} m")


def _point_or_name(text: str) -> str | list[float]:
    try:
        return numbers(text) if "," in text else text
    except InvalidInput:
        return text


def _show(place: MappedPlace, as_json: bool) -> None:
    if as_json:
        print_json(place)
    else:
        print_places([place])


def print_places(found: Iterable[MappedPlace]) -> None:
    rows = ((p.label, p.position, "yes" if p.polygon else "", p.visit_count) for p in found)
    print_table("Places", ["place", "middle", "defined", "visits"], rows)


def print_located(title: str, found: list[Located], as_json: bool = False) -> None:
    if as_json:
        print_json(found)
    else:
        rows = ((e.label, e.location, e.position, e.distance, e.last_seen) for e in found)
        print_table(title, ["entity", "location", "position", "distance", "last seen"], rows)

"""Commands that look after a space as a whole."""

import sys
from collections.abc import Iterable
from typing import Annotated, Literal

import typer

from graphmem.cli.common import (
    SPACE,
    STORE,
    AsJson,
    Since,
    Space,
    Store,
    Until,
    asking,
    print_json,
    print_table,
    say,
)
from graphmem.core.errors import InvalidInput
from graphmem.core.models import cell
from graphmem.semantic.graph.schema import Growth

commands = typer.Typer()


@commands.command()
def stats(store: Store = STORE, space: Space = SPACE, as_json: AsJson = False) -> None:
    """Count a space's nodes and edges."""
    with asking(store, space) as mem:
        found = mem.stats()
    if as_json:
        print_json(found)
        return
    say(
        f"Space {found.space}: format {found.format}, time zone {found.timezone or 'UTC'}, "
        f"embedder {found.embedder or 'none'}, open frames {len(found.open_streams)}"
    )
    for title, counts in (("Nodes", found.nodes), ("Edges", found.edges)):
        print_table(title, ["type", "count"], (row for row in counts.items() if row[1]))


@commands.command()
def growth(
    every: Annotated[
        Literal["hour", "day", "week", "month"], typer.Option(help="The period of a row.")
    ] = "day",
    since: Since = None,
    until: Until = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Show how the graph has grown."""
    with asking(store, space) as mem:
        found = mem.growth(every, since=since, until=until)
    if as_json:
        print_json(found)
    else:
        print_growth(found)


def print_growth(rows: Iterable[Growth]) -> None:
    rows = list(rows)
    kinds = [kind for kind, count in rows[-1].nodes.items() if count] if rows else []
    cells = ((row.time, *(row.nodes[kind] for kind in kinds), sum(row.edges.values())) for row in rows)
    print_table("Growth", ["period from", *kinds, "edges"], cells)


@commands.command()
def forget(
    note: Annotated[str | None, typer.Option(help="A note's id.")] = None,
    episode: Annotated[str | None, typer.Option(help="An episode's id.")] = None,
    fact: Annotated[str | None, typer.Option(help="A fact's id.")] = None,
    entity: Annotated[str | None, typer.Option(help="An entity, with its notes and facts.")] = None,
    stream: Annotated[str | None, typer.Option(help="A whole stream.")] = None,
    actor: Annotated[str | None, typer.Option(help="All that this actor said or did.")] = None,
    before: Annotated[str | None, typer.Option(help="All from before this time.", metavar="TIME")] = None,
    text: Annotated[
        str | None, typer.Option(help="The notes and facts that hold all of these words.")
    ] = None,
    key: Annotated[str | None, typer.Option(help="The note that has this key, with its history.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count what would go.")] = False,
    purge: Annotated[
        bool, typer.Option("--purge", help="Also remove its ids, so that it can be sent again.")
    ] = False,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Forget a memory and what derives from it."""
    with asking(store, space) as mem:
        gone = mem.forget(
            note=note,
            episode=episode,
            fact=fact,
            entity=entity,
            stream=stream,
            actor=actor,
            before=before,
            text=text,
            key=key,
            dry_run=dry_run,
            purge=purge,
        )
        doomed = [mem.notes.get(id_) for id_ in gone.note_ids if dry_run and not as_json]
        nearby = [mem.notes.get(id_) for id_ in gone.nearby_note_ids if not as_json]
    if as_json:
        print_json(gone)
    else:
        counts = (
            row
            for row in gone.model_dump(exclude={"dry_run", "note_ids", "nearby_note_ids"}).items()
            if row[1]
        )
        print_table("Would forget" if dry_run else "Forgot", ["kind", "count"], counts)
        for title, notes in (("Notes", doomed), ("These stay, and may still tell of it", nearby)):
            if notes:
                print_table(title, ["id", "text"], [(one.id, cell(one.text)) for one in notes if one])


@commands.command()
def erase(
    name: Annotated[
        str | None, typer.Argument(help="The space's name, typed out; asked for if left out.")
    ] = None,
    store: Store = STORE,
    space: Annotated[str | None, typer.Option(help="The space, if its name is to be asked for.")] = None,
    as_json: AsJson = False,
) -> None:
    """Empty a whole space. This can't be undone."""
    if name is None:
        print(
            f"Name the space to erase{f' ({space})' if space else ''}: ",
            end="",
            file=sys.stderr,
            flush=True,
        )
        name = sys.stdin.readline().strip()
    if not name or space not in (None, name):
        raise InvalidInput(f"nothing was erased; type the name out, as in `graphmem erase {space or 'NAME'}`")
    with asking(store, name) as mem:
        mem.erase()
    if as_json:
        print_json({"erased": name})
    else:
        say(f"Erased space {name}.")


@commands.command()
def check(store: Store = STORE, space: Space = SPACE, as_json: AsJson = False) -> None:
    """Check the graph's invariants. Exits with 1 if any is broken."""
    with asking(store, space) as mem:
        found = mem.check()
    if as_json:
        print_json(found)
    else:
        for problem in found.problems:
            say(problem)
        verdict = "all is well" if found.ok else "see above"
        say(f"Checked {found.nodes} nodes and {found.edges} edges: {verdict}.")
        if not found.recounted:
            say("Counts were edited by hand, so they were not compared with the observations.")
    raise typer.Exit(0 if found.ok else 1)


@commands.command()
def refresh(store: Store = STORE, space: Space = SPACE, as_json: AsJson = False) -> None:
    """Take in edits that were made with Cypher, in Neo4j Browser or elsewhere."""
    with asking(store, space) as mem:
        found = mem.refresh()
    if as_json:
        print_json(found)
    else:
        say(f"Took in edits to {found.nodes} nodes and {found.edges} edges. Every worker reloads the space.")

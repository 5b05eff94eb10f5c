"""`graphmem recall`."""

import json
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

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
    numbers,
    print_json,
    print_table,
    say,
)
from graphmem.core.errors import InvalidInput
from graphmem.core.models import cell
from graphmem.core.values import DEFAULT_K
from graphmem.retrieval.recall.schema import Recollection

commands = typer.Typer()

Names = list[str] | None
Shared = Annotated[Names, typer.Option(help="Another space to draw on; repeat for more.", metavar="SPACE")]


@commands.command()
def recall(
    words: Annotated[Names, typer.Argument(help="A question, or the names of things.")] = None,
    location: Annotated[str | None, typer.Option(help="A location as a cue.")] = None,
    entity: Annotated[Names, typer.Option(help="An entity as a cue; repeat for more.")] = None,
    event: Annotated[Names, typer.Option(help="An event as a cue; repeat for more.")] = None,
    near: Annotated[str | None, typer.Option(metavar="X,Y", help="A point as a cue.")] = None,
    frame: Annotated[bool, typer.Option("--frame", help="The open frame as a cue.")] = False,
    exclude: Annotated[Names, typer.Option(help="Leave out what involves this; repeat for more.")] = None,
    k: Annotated[int, typer.Option("-k", "--k", help="The most results of each kind.")] = DEFAULT_K,
    now: Annotated[str | None, typer.Option(help="What 'yesterday' is relative to.", metavar="TIME")] = None,
    cypher: Annotated[bool, typer.Option("--cypher", help="Print a query that draws it in Neo4j.")] = False,
    actor: Annotated[str | None, typer.Option(help="Only this actor's notes.")] = None,
    tag: Annotated[Names, typer.Option(help="Only notes with this tag; repeat for more.")] = None,
    memory_type: Annotated[str | None, typer.Option("--memory-type", help="Only notes of this type.")] = None,
    where: Annotated[
        str | None, typer.Option(help="Only notes with these properties.", metavar="JSON")
    ] = None,
    asker: Annotated[str | None, typer.Option(help="The actor that 'I' means.")] = None,
    shared: Shared = None,
    since: Since = None,
    until: Until = None,
    stream: Stream = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Show what a cue brings to mind, and why."""
    if not (words or location or entity or event or near or frame):
        raise InvalidInput("give a cue: words, --location, --entity, --event, --near or --frame")
    with asking(store, space) as mem:
        found = mem.recall(
            " ".join(words) if words else None,
            k,
            frame=mem.frame(stream) if frame else None,
            location=location,
            entities=entity,
            events=event,
            near=numbers(near) if near else None,
            exclude=exclude,
            since=since,
            until=until,
            stream=stream,
            actor=actor,
            tags=tag,
            memory_type=memory_type,
            where=_properties(where),
            asker=asker,
            shared=[mem.space(name) for name in shared or ()],
            now=now,
        )
    if cypher:
        print(found.cypher())
    elif as_json:
        print_json(found)
    else:
        print_recollection(found)


def _properties(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError):
        raise InvalidInput('--where takes a JSON object, such as {"project": "apollo"}') from None


def print_recollection(found: Recollection) -> None:
    sections: list[tuple[str, Sequence[Any], list[str], Callable[[Any], tuple[Any, ...]]]] = [
        ("Notes", found.notes, ["time", "text"], lambda note: (note.time, cell(note.text))),
        ("Facts", found.facts, ["fact"], lambda fact: (found.why[fact.id].labels[-1],)),
        ("Episodes", found.episodes, ["start", "location"], lambda e: (e.start_time, e.location_label)),
        ("Nodes", found.nodes, ["type", "label"], lambda node: (node.node_type.value, node.label)),
    ]
    for title, results, columns, cells in sections:
        if results:
            keys = ["space", "id"] if results[0].space else ["id"]
            rows = [
                (
                    *(getattr(each, key) for key in keys),
                    *cells(each),
                    found.scores[each.id],
                    found.why[each.id].text,
                )
                for each in results
            ]
            print_table(title, [*keys, *columns, "score", "why"], rows)
    if not found.scores:
        say("Nothing matches the cue.")

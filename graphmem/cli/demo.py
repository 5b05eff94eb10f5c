"""`graphmem demo`."""

import shlex
from typing import Annotated
from urllib.parse import urlsplit

import typer

import graphmem
from graphmem.cli.common import STORE, AsJson, Store, print_json, print_table, say
from graphmem.cli.spatial import show_patrols
from graphmem.retrieval.recall.schema import Recollection

commands = typer.Typer()

SPACE, ROBOT_SPACE = "demo", "robot"
CUE = "where are the keys?"
QUESTIONS = ("Where is the mug?", "When was the front door last opened?", "How long was the TV on last week?")
_SHOWN_EPISODES, _SHOWN_RESULTS = 5, 2


@commands.command()
def demo(
    store: Store = STORE,
    # Not from GRAPHMEM_SPACE, which names a space of real memories.
    space: Annotated[str, typer.Option(help="An empty space, or one that holds the demo.")] = SPACE,
    robot: Annotated[
        bool, typer.Option("--robot", help="A robot's two patrols, in the space robot.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Load a simulated household, and show its episodes, its growth, answers and an explained recall."""
    from graphmem.demo import household, load

    if robot:
        show_patrols(store, ROBOT_SPACE if space == SPACE else space, as_json)
        return
    with graphmem.open(store, space) as mem:
        load(mem)
        episodes, growth = mem.episodes.list_recent(_SHOWN_EPISODES), mem.growth("week", until=household.END)
        found = mem.recall(CUE, _SHOWN_RESULTS)
        answers = {question: mem.ask(question, now=household.END) for question in QUESTIONS}
        odd = mem.unusual(since=household.LAST_DAY, until=household.END)[:1]
        if as_json:
            print_json(
                {"episodes": episodes, "growth": growth, "answers": answers, "recall": found, "unusual": odd}
            )
            return
        say(f"Three weeks of a simulated household are in space {space!r}: {mem.episodes.count()} episodes.")
    say("")
    print_table(
        "The latest episodes",
        ["start", "location", "entities", "ended by"],
        [
            (e.start_time, e.location_label, ", ".join(i.label for i in e.entities), e.boundary_reason)
            for e in episodes
        ],
    )
    kinds = ["location", "entity", "event", "episode", "note"]
    print_table(
        "Growth",
        ["week of", *kinds, "edges"],
        [(str(g.time.date()), *(g.nodes[kind] for kind in kinds), sum(g.edges.values())) for g in growth],
    )
    for question, answer in answers.items():
        say(f"Ask: {question}")
        say(f"  {answer}")
    say("")
    _print_recall(found)
    for oddity in odd:
        say(f"Unusual on the last day: {oddity.reason}")
    _print_next_steps(store, space)


def _print_recall(found: Recollection) -> None:
    ids = [
        str(item.id) for items in (found.notes, found.facts, found.episodes, found.nodes) for item in items
    ]
    say(f"Recall: {CUE}")
    for id_ in ids:
        say(f"  {found.scores[id_]:.3f}  {found.why[id_].labels[-1]}")
        say(f"         why: {found.why[id_]}")
    say("")


def _print_next_steps(store: str, space: str) -> None:
    address = urlsplit(store)
    if address.netloc:
        # A password in the address stays off the screen.
        store = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()
    option = "" if store == STORE else f" --store {shlex.quote(store)}"
    say("")
    say("See it in the explorer:")
    if store == ":memory:":
        say("  graphmem demo && graphmem serve    # :memory: kept nothing")
    elif not address.scheme.startswith("http"):
        say(f"  graphmem serve{option}")
    server = store.rstrip("/") if address.scheme.startswith("http") else "http://127.0.0.1:8000"
    say(f"  open {server}/?space={space}")
    say("See it in Neo4j Browser:")
    if not address.scheme.startswith(("bolt", "neo4j")):
        say('  eval "$(graphmem neo4j up)" && graphmem demo')
        option, space = "", SPACE
    say(f"  graphmem browser-pack{option} --space {space}    # queries and a style to drop on Browser")
    say(f"  graphmem recall {shlex.quote(CUE)}{option} --space {space} --cypher    # paste this into it")

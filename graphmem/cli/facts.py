"""The command that looks up facts."""

import json
from contextlib import suppress
from typing import Annotated

import typer

import graphmem
from graphmem.cli.common import SPACE, STORE, AsJson, At, Space, Store, asking, print_json, print_table
from graphmem.core.values import DEFAULT_K
from graphmem.semantic.facts.schema import Fact, Term, is_variable

commands = typer.Typer()


@commands.command()
def facts(
    subject: Annotated[str, typer.Argument(help="A name, or ? for any.")] = "?",
    relation: Annotated[str, typer.Argument(help="A relation, or ? for any.")] = "?",
    target: Annotated[str, typer.Argument(metavar="[OBJECT]", help="A name or literal, or ? for any.")] = "?",
    like: Annotated[str | None, typer.Option(help="Rank the matches by their likeness to this text.")] = None,
    at: At = None,
    history: Annotated[bool, typer.Option("--history", help="Also show facts that have ended.")] = False,
    limit: Annotated[int | None, typer.Option(help="Show at most this many.")] = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Show the facts that match a pattern."""
    count = DEFAULT_K if limit is None and like is not None else limit
    found: list[Fact] = []
    with asking(store, space) as mem:
        for term in _readings(target):
            if like is None:
                found += mem.facts.match(subject, relation, term, at, history=history, limit=count)
            else:
                where = subject, relation, term
                found += mem.facts.similar(like, count or 0, where=where, at=at, history=history)
    found = sorted(found, key=lambda fact: (-(fact.score or 0), fact.since))[:count]
    if as_json:
        print_json(found)
        return
    rows = [(f.subject, f.relation, str(f.object), f.since, f.until, f.confidence, f.id) for f in found]
    print_table("Facts", ["subject", "relation", "object", "since", "until", "confidence", "id"], rows)


def _readings(word: str) -> list[Term]:
    """A shell has no types, so the object may be a name, a text or a number."""
    if is_variable(word):
        return [word]
    readings: list[Term] = [word, graphmem.Literal(text=word)]
    with suppress(ValueError):
        if isinstance(value := json.loads(word), int | float) and abs(value) < 2**63:
            readings.append(value)
    return readings

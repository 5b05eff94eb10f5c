"""`graphmem ask`."""

import json
from typing import Annotated

import typer

from graphmem.cli.common import (
    SPACE,
    STORE,
    AsJson,
    Now,
    Space,
    Store,
    Stream,
    asking,
    print_json,
    print_table,
    say,
)
from graphmem.cli.recall import print_recollection
from graphmem.core.errors import InvalidInput
from graphmem.modules import OpenAICompatible

commands = typer.Typer()


@commands.command()
def ask(
    words: Annotated[list[str], typer.Argument(help="A question, or a query as a JSON object.")],
    after: Annotated[
        list[str] | None, typer.Option(help="A question that this one follows; repeatable.")
    ] = None,
    now: Now = None,
    llm: Annotated[bool, typer.Option("--llm", help="Let GRAPHMEM_LLM_URL read what is declined.")] = False,
    show_query: Annotated[bool, typer.Option("--query", help="Also print the query that was run.")] = False,
    stream: Stream = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Answer a question exactly, or say why not and show what it brings to mind."""
    text, model = " ".join(words), OpenAICompatible.from_environment() if llm else None
    if llm and model is None:
        raise InvalidInput("--llm needs GRAPHMEM_LLM_URL and GRAPHMEM_LLM_MODEL")
    try:
        question = json.loads(text) if text.startswith("{") else text
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"the query is not JSON: {error}") from None
    with asking(store, space) as mem:
        answer = None
        for each in (*(after or ()), question):
            answer = mem.ask(each, after=answer, now=now, stream=stream, llm=model)
    assert answer is not None
    if as_json:
        print_json(answer)
        return
    say(answer.text)
    for suggestion in answer.suggestions:
        say(f"Try: {suggestion}")
    if show_query and answer.query:
        say(repr(answer.query))
    if answer.notes:
        print_table(
            "Notes", ["id", "time", "actor", "text"], [(n.id, n.time, n.actor, n.text) for n in answer.notes]
        )
    if answer.recollection:
        print_recollection(answer.recollection)

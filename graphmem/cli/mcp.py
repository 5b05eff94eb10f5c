"""`graphmem mcp`: one space for an MCP client."""

from importlib.util import find_spec
from typing import Annotated

import typer

import graphmem
from graphmem.cli.common import SPACE, STORE, Space, Store
from graphmem.core.errors import InvalidInput

commands = typer.Typer()


@commands.command()
def mcp(
    tools: Annotated[
        list[str] | None, typer.Option(help="Offer only these, as in recall,remember.", metavar="NAMES")
    ] = None,
    store: Store = STORE,
    space: Space = SPACE,
) -> None:
    """Serve one space to an MCP client, over standard input and output."""
    if find_spec("mcp") is None:
        raise InvalidInput(
            'the MCP server needs the extra `mcp`. In a clone of graphmem: pip install ".[mcp]"'
        )
    from graphmem_api.mcp import create_server

    with graphmem.open(store, space) as mem:
        names = " ".join(tools or ()).replace(",", " ").split()
        (create_server(mem, tools=names) if tools else create_server(mem)).run("stdio")

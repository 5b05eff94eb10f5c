"""Plugging the memory into other tools: Neo4j Browser, and MCP clients."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated
from zipfile import ZipFile

import typer

import graphmem
from graphmem.cli.common import SPACE, STORE, AsJson, Space, Store, print_json, say
from graphmem.core.errors import InvalidInput
from graphmem.core.values import space_name
from graphmem.graph.cypher import literal
from graphmem.store.cypher_files import cypher_folder

commands = typer.Typer()

# As they stand in cypher/queries, the queries can be pasted once the demo is loaded.
_WRITTEN_FOR = "space: 'demo'"


@commands.command()
def browser_pack(
    folder: Annotated[Path, typer.Argument(help="Where to write the two files.")] = Path(),
    space: Annotated[str, typer.Option(envvar="GRAPHMEM_SPACE", help="The space to query.")] = SPACE,
    as_json: AsJson = False,
) -> None:
    """Write ready-made queries and a style, as files to drop on Neo4j Browser."""
    chosen = f"space: {literal(space_name(space))}"
    queries, style = folder / "graphmem-queries.zip", folder / "graphmem.grass"
    folder.mkdir(parents=True, exist_ok=True)
    with ZipFile(queries, "w") as archive:
        for path in sorted((cypher_folder() / "queries").glob("*.cypher")):
            # Browser makes a folder of favourites from the archive's folder.
            archive.writestr(f"graphmem/{path.name}", path.read_text("utf-8").replace(_WRITTEN_FOR, chosen))
    style.write_bytes((cypher_folder() / "style.grass").read_bytes())
    if as_json:
        print_json({"queries": str(queries), "style": str(style), "space": space})
        return
    say("Drop these on Neo4j Browser's window, one at a time:")
    say(f"  {style}: a colour and a caption for each label")
    say(f"  {queries}: queries on space {space!r}, which appear under Favorites")


@commands.command()
def mcp(store: Store = STORE, space: Space = SPACE) -> None:
    """Serve one space to an MCP client, over standard input and output."""
    if find_spec("mcp") is None:
        raise InvalidInput(
            'the MCP server needs the extra `mcp`. In a clone of graphmem: pip install ".[mcp]"'
        )
    from graphmem_api.mcp import create_server

    with graphmem.open(store, space) as mem:
        create_server(mem).run("stdio")

"""`graphmem neo4j`: a real local Neo4j, with Browser."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from graphmem.cli.common import AsJson
from graphmem.engine.store.launcher import USER, LocalNeo4j, default_home

app = typer.Typer(help="Run a local Neo4j with Browser.", no_args_is_help=True)
commands = typer.Typer()
commands.add_typer(app, name="neo4j")

Home = Annotated[
    Path | None,
    typer.Option(
        "--dir",
        envvar="GRAPHMEM_NEO4J_DIR",
        help="The folder of the server's data.",
        show_default="~/.local/share/graphmem/neo4j",
    ),
]


@app.command()
def up(
    home: Home = None,
    bolt_port: Annotated[int, typer.Option(min=1, max=65535, help="The port of the store.")] = 7687,
    browser_port: Annotated[int, typer.Option(min=0, max=65535, help="Browser's port; 0 for none.")] = 7474,
    version: Annotated[
        str | None, typer.Option(help="Such as 2026.08.1.", show_default="the last one used, or 5.26.30")
    ] = None,
    heap: Annotated[str, typer.Option(help="The most heap that Java may take.")] = "1g",
    page_cache: Annotated[str, typer.Option(help="Memory for caching the graph.")] = "512m",
    repair_log: Annotated[
        bool, typer.Option("--repair-log", help="Drop the end of a transaction log that a full disk tore.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Start Neo4j on loopback, and print how to connect. The output suits a shell's `eval`."""
    server = LocalNeo4j(home or default_home())
    with Console(stderr=True).status("Starting Neo4j. The first time, Maven downloads about 140 MB."):
        launch = server.up(
            bolt_port=bolt_port,
            browser_port=browser_port or None,
            version=version,
            heap=heap,
            page_cache=page_cache,
            repair_log=repair_log,
        )
    if as_json:
        facts = {
            "uri": launch.uri,
            "username": USER,
            "password_file": str(server.password_file),
            "browser": launch.browser_url,
            "version": launch.version,
            "dir": str(server.home),
        }
        typer.echo(json.dumps(facts))
        return
    typer.echo(f"# Neo4j {launch.version} is running. `graphmem neo4j down` stops it and keeps its data.")
    if launch.browser_url:
        typer.echo(f"# Browser: {launch.browser_url} (connect to {launch.uri} as {USER})")
    typer.echo(f"export GRAPHMEM_STORE={launch.uri} NEO4J_URI={launch.uri} NEO4J_USERNAME={USER}")
    typer.echo(f'export NEO4J_PASSWORD="$(cat {shlex.quote(str(server.password_file))})"')


@app.command()
def down(home: Home = None, as_json: AsJson = False) -> None:
    """Stop the Neo4j that `up` started. Its data stays."""
    server = LocalNeo4j(home or default_home())
    stopped = server.down()
    if as_json:
        typer.echo(json.dumps({"stopped": stopped, "dir": str(server.home)}))
    elif stopped:
        typer.echo(f"Neo4j has stopped. Its data stays in {server.home}.")
    else:
        typer.echo(f"No Neo4j is running from {server.home}.")

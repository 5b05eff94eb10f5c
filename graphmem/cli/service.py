"""`graphmem serve` and `graphmem keys`."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graphmem.cli.common import STORE, AsJson, print_json, print_table, say
from graphmem.core.errors import InvalidInput

if TYPE_CHECKING:
    from graphmem.memory import Memory

commands = typer.Typer()
key_commands = typer.Typer(help="Make, list and revoke the server's API keys.", no_args_is_help=True)
commands.add_typer(key_commands, name="keys")

KEYS = Path("graphmem-keys.json")
REQUESTS_PER_SECOND = 1000

Keys = Annotated[Path, typer.Option("--keys", envvar="GRAPHMEM_KEYS", help="The file of API keys.")]


HOST, PORT = "127.0.0.1", 8000
Host = Annotated[str, typer.Option(help="Anything but loopback needs API keys.")]
Port = Annotated[int, typer.Option(min=1, max=65535)]
Workers = Annotated[int, typer.Option(min=1, help="How many processes answer.")]
Embedder = Annotated[
    str | None, typer.Option(envvar="GRAPHMEM_EMBEDDER", help="Embeds text, such as minilm.")
]
Extractor = Annotated[
    str | None,
    typer.Option(envvar="GRAPHMEM_EXTRACTOR", help="Finds entities and facts in text: spacy or llm."),
]
KeysIfAny = Annotated[
    Path | None,
    typer.Option(envvar="GRAPHMEM_KEYS", help="The file of API keys.", show_default=f"{KEYS}, if any"),
]
RateLimit = Annotated[int, typer.Option(min=1, help="Requests a second, for each key in each worker.")]
Maintain = Annotated[
    bool, typer.Option("--maintain", help="Run the hourly and daily maintenance of every space.")
]


@commands.command()
def serve(
    store: Annotated[
        str, typer.Option(envvar="GRAPHMEM_STORE", help="A file, :memory:, bolt://… or neo4j://…")
    ] = STORE,
    host: Host = HOST,
    port: Port = PORT,
    workers: Workers = 1,
    embedder: Embedder = None,
    extractor: Extractor = None,
    keys: KeysIfAny = None,
    rate_limit: RateLimit = REQUESTS_PER_SECOND,
    maintain: Maintain = False,
) -> None:
    """Serve every space of a store over HTTP, with the explorer at /."""
    run_server(
        keys,
        store=store,
        host=host,
        port=port,
        workers=workers,
        embedder=embedder,
        extractor=extractor,
        rate_limit=rate_limit,
        maintain=maintain,
    )


def run_server(
    keys: Path | None,
    beside: Callable[["Memory"], AbstractContextManager[object]] | None = None,
    **options: Any,
) -> None:
    """Serves until it is stopped. `beside` is given the server's own store, and is entered meanwhile."""
    from graphmem_api import server

    if keys is not None and not keys.is_file():
        raise InvalidInput(f"There is no keys file at {keys}. Make one with `graphmem keys create`.")
    keys = (keys or KEYS).absolute()
    server.serve(server.Options(keys=keys, require_keys=keys.exists(), **options), beside)


@key_commands.command()
def create(
    spaces: Annotated[
        list[str], typer.Option("--space", help="A space, a prefix such as 'acme:*', or '*'. Repeatable.")
    ],
    write: Annotated[bool, typer.Option("--write/--read-only", help="Whether it may change them.")] = False,
    name: Annotated[str, typer.Option(help="A reminder of whose key it is.")] = "",
    keys: Keys = KEYS,
    as_json: AsJson = False,
) -> None:
    """Make a key, and print it this once. From then on the server asks every caller for one."""
    from graphmem_api.keys import KeyFile

    key, secret = KeyFile(keys).create(spaces, "write" if write else "read", name)
    if as_json:
        print_json(key.public() | {"key": secret})
        return
    allowed = f"{'read and write' if write else 'only read'} {', '.join(key.spaces)}"
    typer.echo(f"Key {key.id} may {allowed}. Copy it now: {keys} keeps only its hash.", err=True)
    typer.echo(secret)


@key_commands.command("list")
def list_keys(keys: Keys = KEYS, as_json: AsJson = False) -> None:
    """Show what each key may do."""
    from graphmem_api.keys import KeyFile

    found = KeyFile(keys).all()
    if as_json:
        print_json([key.public() for key in found])
        return
    rows = [(key.id, key.name, key.access, ", ".join(key.spaces), key.created_at) for key in found]
    print_table("API keys", ["id", "name", "access", "spaces", "made (UTC)"], rows)


@key_commands.command()
def revoke(
    key: Annotated[str, typer.Argument(help="The key's id, or the key itself.")],
    keys: Keys = KEYS,
    as_json: AsJson = False,
) -> None:
    """End a key. Running servers refuse it from their next request on."""
    from graphmem_api.keys import KeyFile

    revoked = KeyFile(keys).revoke(key)
    if as_json:
        print_json(revoked.public())
    else:
        say(f"Key {revoked.id} is revoked.")

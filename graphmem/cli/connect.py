"""Commands that keep a space in step with a live system."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

import graphmem
from graphmem.cli import service
from graphmem.cli.common import SPACE, STORE, Space, Store, remark
from graphmem.cli.watch import Threshold
from graphmem.core.errors import InvalidInput
from graphmem.episodic.watching.schema import ALERT_THRESHOLD

if TYPE_CHECKING:
    from graphmem.integrations.homeassistant.connector import Connector

app = typer.Typer(help="Follow a live system.", no_args_is_help=True)
commands = typer.Typer()
commands.add_typer(app, name="connect")

STOP_SECONDS = 10
_OF_SERVE = ("host", "port", "workers", "embedder", "extractor", "keys", "rate_limit", "maintain")


@app.command()
def homeassistant(
    context: typer.Context,
    url: Annotated[str, typer.Argument(help="Such as http://homeassistant.local:8123.")],
    include: Annotated[
        list[str] | None, typer.Option(help="Only these entities, as in 'light.*'.", metavar="PATTERN")
    ] = None,
    exclude: Annotated[list[str] | None, typer.Option(help="Not these entities.", metavar="PATTERN")] = None,
    days: Annotated[
        int | None, typer.Option(min=0, max=3_660, help="Load so many days of history, and not just the gap.")
    ] = None,
    notify: Annotated[
        bool, typer.Option("--notify", help="Fire graphmem_unusual there for oddities.")
    ] = False,
    threshold: Threshold = ALERT_THRESHOLD,
    store: Store = STORE,
    space: Space = SPACE,
    serve: Annotated[
        bool, typer.Option("--serve", help="Also serve the store over HTTP. The options below are for that.")
    ] = False,
    host: service.Host = service.HOST,
    port: service.Port = service.PORT,
    workers: service.Workers = 1,
    embedder: service.Embedder = None,
    extractor: service.Extractor = None,
    keys: service.KeysIfAny = None,
    rate_limit: service.RateLimit = service.REQUESTS_PER_SECOND,
    maintain: service.Maintain = False,
) -> None:
    """Load Home Assistant's history, and follow it until you stop it. The token is in HASS_TOKEN."""
    try:
        from graphmem.integrations.homeassistant.connector import Connector, Options
    except ImportError:
        raise InvalidInput(
            "this needs the extra `homeassistant`; in the checkout, run: pip install '.[homeassistant]'"
        ) from None
    if not (token := os.environ.get("HASS_TOKEN", "").strip()):
        raise InvalidInput("set HASS_TOKEN to a long-lived access token from your profile in Home Assistant")
    since = None if days is None else datetime.now(UTC) - timedelta(days=days)
    options = Options(url, token, include or (), exclude or (), since, threshold if notify else None)
    if serve:
        served = {name: context.params[name] for name in _OF_SERVE if name != "keys"}
        service.run_server(
            keys, lambda mem: _running(Connector(mem.space(space), options, remark)), store=store, **served
        )
        return
    for name in _OF_SERVE:
        if (source := context.get_parameter_source(name)) and source.name == "COMMANDLINE":
            raise InvalidInput(f"--{name.replace('_', '-')} is an option of the server, so add --serve")
    with graphmem.open(store, space) as mem, suppress(KeyboardInterrupt):
        Connector(mem, options, remark).run()


@contextmanager
def _running(connector: "Connector") -> Iterator[None]:
    """Runs the connector in a thread. If it fails, the server stops, and the command ends with its error."""
    failures: list[Exception] = []

    def run() -> None:
        try:
            connector.run()
        except Exception as error:
            failures.append(error)
            signal.raise_signal(signal.SIGTERM)

    thread = threading.Thread(target=run, name="connector", daemon=True)
    try:
        thread.start()
        yield
    finally:
        connector.stop()
        thread.join(STOP_SECONDS)
        if failures:
            raise failures[0]

"""Commands that keep a space in step with a live system."""

import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

import graphmem
from graphmem.cli.common import SPACE, STORE, Space, Store, remark
from graphmem.cli.watch import Threshold
from graphmem.core.errors import InvalidInput
from graphmem.episodic.watching.schema import ALERT_THRESHOLD

app = typer.Typer(help="Follow a live system.", no_args_is_help=True)


@app.command()
def homeassistant(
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
    with graphmem.open(store, space) as mem, suppress(KeyboardInterrupt):
        Connector(mem, options, remark).run()

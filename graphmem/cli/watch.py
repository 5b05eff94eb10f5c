"""The command that follows a space, and prints or posts what happens."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import httpx
import typer

import graphmem
from graphmem.cli.common import SPACE, STORE, AsJson, Space, Store, remark, safe
from graphmem.core.errors import Error, InvalidInput, StoreUnavailable
from graphmem.watching.api import Watcher
from graphmem.watching.schema import ALERT_THRESHOLD, Notification

commands = typer.Typer()

# The seconds before each further attempt. When they run out, the command ends.
RETRY_SECONDS = (0.5, 1, 2, 4, 8, 15, 30, 60, 60, 60, 60)
WEBHOOK_SECONDS = 10
Threshold = Annotated[float, typer.Option(help="The least score of an oddity, from 0 to 1.")]


@commands.command()
def watch(
    kind: Annotated[
        list[str] | None, typer.Option(help="episode, change, growth or unusual; repeat it for several.")
    ] = None,
    after: Annotated[str | None, typer.Option(help="Go on from this cursor.", metavar="CURSOR")] = None,
    cursor_file: Annotated[
        Path | None, typer.Option(help="Keep the cursor in this file, and go on from it.")
    ] = None,
    timeout: Annotated[float | None, typer.Option(help="End after so many seconds of silence.")] = None,
    threshold: Threshold = ALERT_THRESHOLD,
    webhook: Annotated[str | None, typer.Option(help="POST each item there as JSON.", metavar="URL")] = None,
    store: Store = STORE,
    space: Space = SPACE,
    as_json: AsJson = False,
) -> None:
    """Print what happens in a space, a line at a time, until you stop it."""
    if webhook is not None:
        _check_address(webhook)
    if after is None and cursor_file is not None and cursor_file.exists():
        after = cursor_file.read_text(encoding="ascii", errors="replace").strip() or None
    with (
        graphmem.open(store, space) as mem,
        mem.watch(kind or None, after, timeout, threshold=threshold) as watcher,
        httpx.Client(timeout=WEBHOOK_SECONDS) as client,
        suppress(KeyboardInterrupt),
    ):
        _keep(cursor_file, watcher.cursor)
        for item in _patiently(watcher):
            if webhook is not None:
                _post(client, webhook, item)
            _print(item, as_json)
            _keep(cursor_file, watcher.cursor)
        _keep(cursor_file, watcher.cursor)


def _patiently(watcher: Watcher) -> Iterator[Notification]:
    pauses = iter(RETRY_SECONDS)
    while True:
        began = time.monotonic()
        try:
            yield from watcher
            return
        except StoreUnavailable as error:
            if time.monotonic() - began > max(RETRY_SECONDS):
                pauses = iter(RETRY_SECONDS)
            if (pause := next(pauses, None)) is None:
                raise
            remark(f"{error}; trying again in {pause:g} s")
            time.sleep(pause)


def _print(item: Notification, as_json: bool) -> None:
    if as_json:
        sys.stdout.buffer.write(item.model_dump_json().encode() + b"\n")
        sys.stdout.buffer.flush()
    else:
        print(f"{item.time:%Y-%m-%d %H:%M:%S}  {item.kind:7}  {safe(item.text)}", flush=True)


def _keep(path: Path | None, cursor: str) -> None:
    if path is not None:
        draft = path.with_name(path.name + ".part")
        draft.write_text(cursor + "\n", encoding="ascii")
        draft.replace(path)


def _check_address(url: str) -> None:
    with suppress(httpx.InvalidURL):
        if httpx.URL(url).scheme in ("http", "https") and httpx.URL(url).host:
            return
    raise InvalidInput("--webhook takes an address that starts with http:// or https://")


def _post(client: httpx.Client, url: str, item: Notification) -> None:
    """A webhook's path is its secret, so messages name only its host."""
    for pause in (*RETRY_SECONDS, None):
        try:
            headers = {"Content-Type": "application/json"}
            with client.stream("POST", url, content=item.model_dump_json(), headers=headers) as response:
                if response.is_success:
                    return
            cause = f"answered {response.status_code}"
            can_pass = response.is_server_error or response.status_code in (408, 429)
        except httpx.RequestError as error:
            cause, can_pass = f"can't be reached ({type(error).__name__})", True
        failure = f"the webhook at {httpx.URL(url).host} {cause}"
        if pause is None or not can_pass:
            raise Error(f"{failure}, so an item wasn't delivered")
        remark(f"{failure}; trying again in {pause:g} s")
        time.sleep(pause)

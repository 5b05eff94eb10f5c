"""The command that follows a space, and prints or posts what happens."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import graphmem
from graphmem.cli.common import SPACE, STORE, AsJson, Space, Store, remark, safe
from graphmem.core.errors import StoreUnavailable
from graphmem.episodic.watching.api import Watcher
from graphmem.episodic.watching.schema import ALERT_THRESHOLD, Notification

commands = typer.Typer()

# The seconds before each further attempt. When they run out, the command ends.
RETRY_SECONDS = (0.5, 1, 2, 4, 8, 15, 30, 60, 60, 60, 60)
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
    from graphmem.cli.webhook import check_address, post, webhook_client

    if webhook is not None:
        check_address(webhook)
    if after is None and cursor_file is not None and cursor_file.exists():
        after = cursor_file.read_text(encoding="ascii", errors="replace").strip() or None
    with (
        graphmem.open(store, space) as mem,
        mem.watch(kind or None, after, timeout, threshold=threshold) as watcher,
        webhook_client() as client,
        suppress(KeyboardInterrupt),
    ):
        _keep(cursor_file, watcher.cursor)
        for item in _patiently(watcher):
            if webhook is not None:
                post(client, webhook, item, RETRY_SECONDS)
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

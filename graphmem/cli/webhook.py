"""Posting notifications to a webhook. It is imported on use, since the HTTP client is slow to load."""

import time
from collections.abc import Iterable
from contextlib import suppress

import httpx

from graphmem.cli.common import remark
from graphmem.core.errors import Error, InvalidInput
from graphmem.episodic.watching.schema import Notification

WEBHOOK_SECONDS = 10


def webhook_client() -> httpx.Client:
    return httpx.Client(timeout=WEBHOOK_SECONDS)


def check_address(url: str) -> None:
    with suppress(httpx.InvalidURL):
        if httpx.URL(url).scheme in ("http", "https") and httpx.URL(url).host:
            return
    raise InvalidInput("--webhook takes an address that starts with http:// or https://")


def post(client: httpx.Client, url: str, item: Notification, pauses: Iterable[float]) -> None:
    """A webhook's path is its secret, so messages name only its host."""
    for pause in (*pauses, None):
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

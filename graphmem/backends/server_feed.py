"""The feed of a server: its Server-Sent Events, read back as news."""

import json
from collections.abc import AsyncGenerator, Callable, Generator, Iterator

import httpx

from graphmem.core.errors import Error, InvalidInput, error_type
from graphmem.episodic.watching.schema import EVENT_STREAM, News, Notification

# The server speaks every few seconds, unless it is loading a large space.
TIMEOUT = httpx.Timeout(90, connect=3)


class EventFeed:
    """`refused` makes the error for an answer that is no success, and `lost` for no answer."""

    def __init__(
        self,
        client: httpx.Client,
        request: httpx.Request,
        refused: Callable[[httpx.Response], Error],
        lost: Callable[[str], Error],
    ) -> None:
        self._client, self._request, self._refused, self._lost = client, request, refused, lost
        self._rest, self._has_spoken = b"", False

    def __iter__(self) -> Generator[News, None, None]:
        self._check_open()
        try:
            response = self._client.send(self._request, stream=True)
            try:
                if not _is_stream(response):
                    response.read()
                    raise self._refusal(response)
                for chunk in response.iter_bytes():
                    yield from self._parse(chunk)
            finally:
                response.close()
        except httpx.RequestError as error:
            self._cut_off(str(error) or type(error).__name__)
        self._cut_off("it sent no event")

    async def __aiter__(self) -> AsyncGenerator[News, None]:
        self._check_open()
        try:
            async with httpx.AsyncClient(auth=self._client.auth) as client:
                response = await client.send(self._request, stream=True)
                if not _is_stream(response):
                    await response.aread()
                    raise self._refusal(response)
                async for chunk in response.aiter_bytes():
                    for news in self._parse(chunk):
                        yield news
        except httpx.RequestError as error:
            self._cut_off(str(error) or type(error).__name__)
        self._cut_off("it sent no event")

    def _check_open(self) -> None:
        if self._client.is_closed:
            raise InvalidInput("the store is closed; call graphmem.open again")

    def _refusal(self, response: httpx.Response) -> Error:
        return self._lost("its answer is no event stream") if response.is_success else self._refused(response)

    def _cut_off(self, cause: str) -> None:
        """A feed that has worked just stops, and its watcher opens another."""
        if not self._has_spoken:
            raise self._lost(cause)

    def _parse(self, chunk: bytes) -> Iterator[News]:
        self._check_open()
        *events, self._rest = (self._rest + chunk).split(b"\n\n")
        for event in events:
            fields = {name: text for name, _, text in (line.partition(b": ") for line in event.split(b"\n"))}
            name, items = fields.get(b"event"), []
            if name == b"error":
                details = json.loads(fields[b"data"])["error"]
                raise error_type(details.pop("code"))(details.pop("message"), **details)
            if name not in (None, b"end"):
                items.append(Notification.model_validate_json(fields[b"data"]))
            if b"id" in fields:
                self._has_spoken = True
                yield News(items, fields[b"id"].decode(), ended=name == b"end")


def _is_stream(response: httpx.Response) -> bool:
    return response.is_success and response.headers.get("content-type", "").startswith(EVENT_STREAM)

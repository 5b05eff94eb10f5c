"""A client of graphmem's HTTP API: the answer to a question, and the stream of changes and alerts."""

import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import aiohttp
from homeassistant.exceptions import HomeAssistantError

ANSWER_TIMEOUT = aiohttp.ClientTimeout(total=30)
# The server sends its cursor every 2 s, unless it is busy judging a large space.
STREAM_TIMEOUT = aiohttp.ClientTimeout(sock_connect=10, sock_read=60)
LONGEST_REFUSAL = 100
_SECONDS = {"Y": 365 * 86_400, "D": 86_400, "H": 3_600, "M": 60, "S": 1}


class Unreachable(HomeAssistantError):
    """graphmem, or its store, is down."""


class NotGraphmem(Unreachable):
    """Something else answers at the address, such as a proxy whose server is down."""


class Refused(HomeAssistantError):
    """graphmem turned a request down."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Answer:
    """A duration's `value` is in seconds, and a time's is ISO 8601 text."""

    understood: bool
    text: str
    value: Any
    unit: str | None
    value_type: str | None
    suggestions: list[str]
    # What the server needs of this answer to read a follow-up.
    earlier: dict[str, Any]

    @classmethod
    def of(cls, body: dict[str, Any]) -> "Answer":
        text, value, unit, kind = body["text"], body.get("value"), body.get("unit"), body.get("value_type")
        if kind == "timedelta":
            value, unit = list(map(_seconds, value)) if isinstance(value, list) else _seconds(value), "s"
        if not body["understood"]:
            text = re.split(r"(?<=[.?])\s+(?=[A-Z])", text)[0]
            text = text if len(text) <= LONGEST_REFUSAL else "I can't answer that from the home's history."
        earlier = {key: body.get(key) for key in ("question", "query", "value")}
        return cls(body["understood"], text, value, unit, kind, body.get("suggestions", []), earlier)

    def response(self) -> dict[str, Any]:
        return {"text": self.text, "value": self.value, "unit": self.unit, "understood": self.understood}


class Client:
    """Every call raises `Unreachable` or `Refused` if it fails."""

    def __init__(self, session: aiohttp.ClientSession, url: str, space: str, api_key: str | None) -> None:
        self._session, self._url = session, url
        self._space = f"spaces/{quote(space, safe='')}"
        self._headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}

    async def spaces(self) -> list[str]:
        """Returns the spaces that hold something, and that the key may read."""
        async with self._request("GET", "spaces") as response:
            return list((await response.json())["spaces"])

    async def check(self) -> None:
        """Raises unless the space can be read."""
        async with self._request("GET", f"{self._space}/info") as response:
            if "format" not in await response.json():
                raise NotGraphmem(f"What answers at {self._url} is not graphmem")

    async def ask(self, question: str, after: Answer | None = None) -> Answer:
        body = {"text": question, "after": after and after.earlier}
        async with self._request("POST", f"{self._space}/ask", json=body) as response:
            return Answer.of(await response.json())

    async def watch(self, cursor: str | None) -> AsyncIterator[tuple[str, dict[str, Any] | None]]:
        """Yields each change and alert with the cursor after it, and a cursor alone while there are none."""
        params = [("kinds", "change"), ("kinds", "unusual"), *([("after", cursor)] if cursor else [])]
        async with self._request("GET", f"{self._space}/watch", STREAM_TIMEOUT, params=params) as response:
            fields: dict[str, str] = {}
            async for line in response.content:
                name, _, value = line.decode().rstrip("\r\n").partition(": ")
                if name:
                    fields[name] = value
                elif "id" in fields:
                    yield fields["id"], json.loads(fields.get("data", "null"))
                    fields = {}
        raise Unreachable(f"graphmem at {self._url} has ended its stream")

    @asynccontextmanager
    async def _request(
        self, verb: str, path: str, timeout: aiohttp.ClientTimeout = ANSWER_TIMEOUT, **options: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        url = f"{self._url}/v1/{path}"
        try:
            async with self._session.request(
                verb, url, headers=self._headers, timeout=timeout, allow_redirects=False, **options
            ) as response:
                if response.status != 200:
                    message = (await response.json())["error"]["message"]
                    raise (
                        Unreachable(message) if response.status == 503 else Refused(response.status, message)
                    )
                yield response
        except (aiohttp.ContentTypeError, ValueError, LookupError, TypeError) as error:
            raise NotGraphmem(f"What answers at {self._url} is not graphmem") from error
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unreachable(f"graphmem can't be reached at {self._url}") from error


def _seconds(duration: str) -> float:
    """Reads an ISO 8601 duration as the server writes it: with years of 365 days, and without months."""
    seconds = sum(float(count) * _SECONDS[unit] for count, unit in re.findall(r"([\d.]+)([YDHMS])", duration))
    return -seconds if duration.startswith("-") else seconds

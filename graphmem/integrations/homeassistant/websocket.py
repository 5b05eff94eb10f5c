"""Home Assistant's WebSocket API: logging in, commands, and the events that arrive between their answers."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from graphmem.core.errors import Error, Forbidden, InvalidInput, StoreUnavailable, Unauthorized

OPEN_SECONDS, ANSWER_SECONDS = 5, 300
MAX_MESSAGE_BYTES = 256 * 2**20
# If more pile up during a long load, the connection is made anew, and the history gives them.
MAX_WAITING_EVENTS = 100_000
_SCHEMES = {"http": "ws", "https": "wss", "ws": "ws", "wss": "wss"}


class Refused(Error):
    """Home Assistant turned down a command."""

    code = "home_assistant_refused"


class Socket:
    def __init__(self, connection: ClientConnection) -> None:
        self._connection = connection
        self._number = 0
        self._events: list[dict[str, Any]] = []

    def call(self, command: str, **fields: Any) -> Any:
        self._number += 1
        self._connection.send(json.dumps({"id": self._number, "type": command, **fields}))
        deadline = time.monotonic() + ANSWER_SECONDS
        while True:
            answer = self._receive(deadline - time.monotonic())
            if (answer.get("type"), answer.get("id")) == ("result", self._number):
                break
        if answer["success"]:
            return answer.get("result")
        error = answer["error"]
        if error["code"] == "unauthorized":
            raise Forbidden(f"Home Assistant allows {command} only with an administrator's token")
        raise Refused(f"Home Assistant refused {command}: {error['message']}", cause=error["code"])

    def call_if_known(self, command: str, **fields: Any) -> Any:
        """Returns None where this Home Assistant lacks the command."""
        try:
            return self.call(command, **fields)
        except Refused as error:
            if error.details["cause"] != "unknown_command":
                raise
            return None

    def events(self, seconds: float) -> list[dict[str, Any]]:
        """Those that have arrived. It waits so long for the first."""
        with suppress(TimeoutError):
            self._receive(0 if self._events else seconds)
            while len(self._events) < MAX_WAITING_EVENTS // 10:
                self._receive(0)
        events, self._events = self._events, []
        return events

    def _receive(self, seconds: float) -> dict[str, Any]:
        message: dict[str, Any] = json.loads(self._connection.recv(max(seconds, 0)))
        if message.get("type") == "event":
            if len(self._events) >= MAX_WAITING_EVENTS:
                raise ConnectionError("too many events are waiting")
            self._events.append(message["event"])
        return message


@contextmanager
def logged_in(url: str, token: str) -> Iterator[Socket]:
    """A connection that is lost, then or later, raises `StoreUnavailable`."""
    address, where = _endpoint(url)
    try:
        with connect(
            address, open_timeout=OPEN_SECONDS, max_size=MAX_MESSAGE_BYTES, max_queue=1_024, proxy=None
        ) as connection:
            if _kind(connection) != "auth_required":
                raise InvalidInput(f"what answers at {where} is not Home Assistant")
            connection.send(json.dumps({"type": "auth", "access_token": token}))
            if _kind(connection) != "auth_ok":
                raise Unauthorized(
                    f"Home Assistant at {where} refused the token in HASS_TOKEN; make a long-lived access"
                    " token in your profile, under Security"
                )
            yield Socket(connection)
    except (OSError, WebSocketException) as error:
        cause = str(error) or type(error).__name__
        raise StoreUnavailable(f"can't reach Home Assistant at {where} ({cause})") from None


def _kind(connection: ClientConnection) -> object:
    with suppress(ValueError, AttributeError):
        return json.loads(connection.recv(OPEN_SECONDS)).get("type")
    return None


def _endpoint(url: str) -> tuple[str, str]:
    """The socket's address, and how messages name it."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in _SCHEMES and parts.hostname and parts.port != 0 and not parts.username:
            path = parts.path.rstrip("/").removesuffix("/api/websocket")
            where = f"{parts.netloc}{path}"
            return f"{_SCHEMES[parts.scheme]}://{where}/api/websocket", f"{parts.scheme}://{where}"
    raise InvalidInput("give Home Assistant's address as in http://homeassistant.local:8123")

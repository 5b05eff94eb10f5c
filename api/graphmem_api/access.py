"""Who may call: holders of a key where there are keys, and otherwise this machine alone."""

import ipaddress
import logging
import re
from functools import partial
from pathlib import Path

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from graphmem.core.errors import Error, Forbidden, RateLimited, StoreUnavailable, Unauthorized
from graphmem_api.failures import respond
from graphmem_api.keys import Key, KeyFile
from graphmem_api.limits import RateLimit

log = logging.getLogger("graphmem.service")

# Whatever else the server answers needs a key. These hold nobody's data.
PUBLIC_PATHS = re.compile(r"/|/healthz|/readyz|/openapi\.json|/explorer/.*")
SPACE_PATH = re.compile(r"/v1/spaces/([^/]+)/")
HOST_HEADER = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<name>[^:\[\]]+))(?::\d+)?")
WRONG_KEYS_PER_SECOND, WRONG_KEYS_BURST = 5, 100


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def authorize(request: Request, space: str, access: str) -> None:
    """Raise `Forbidden` unless the caller, whom `Gate` has admitted, may do this in that space."""
    key: Key | None = request.state.key
    if key is None:
        return
    if not key.covers(space):
        raise Forbidden(f"This API key is for {', '.join(key.spaces)}, and not for that space.")
    if access != "read" and key.access != "write":
        raise Forbidden("This API key is read-only. Use one made with `graphmem keys create --write`.")


class Gate:
    """Admits a caller before reading a byte of its body."""

    def __init__(self, app: ASGIApp, keys: Path, require_keys: bool, rate: RateLimit) -> None:
        self._app = app
        self._keys = KeyFile(keys)
        self._require_keys = require_keys
        self._rate = rate
        self._wrong_keys = RateLimit(WRONG_KEYS_PER_SECOND, burst=WRONG_KEYS_BURST)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            request.state.key = self._admit(request)
            # A stream asks again as it goes, since its key may be revoked.
            request.state.readmit = partial(self._admit, request, spend=False)
        except Error as error:
            return await respond(error)(scope, receive, send)
        return await self._app(scope, receive, send)

    def _admit(self, request: Request, spend: bool = True) -> Key | None:
        # Once there have been keys, losing their file closes the server rather than opening it.
        self._require_keys = self._require_keys or self._keys.path.exists()
        if not self._require_keys:
            _require_local(request)
            return None
        if request.method in ("GET", "HEAD") and PUBLIC_PATHS.fullmatch(request.scope["path"]):
            return None
        key = self._authenticate(request)
        request.state.key = key
        if spend:
            self._rate.spend(key.id)
        if in_space := SPACE_PATH.search(request.scope["path"]):
            authorize(request, in_space[1], "read")
        return key

    def _authenticate(self, request: Request) -> Key:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise Unauthorized(
                "This server needs an API key. Pass api_key=, set GRAPHMEM_API_KEY, "
                "or send the header `Authorization: Bearer KEY`."
            )
        try:
            key = self._keys.find(secret.strip())
        except Error as error:
            log.error("%s", error)
            raise StoreUnavailable("The server can't read its API keys. Its log says why.") from None
        if key is None:
            # Only now, so that a right key passes even from the address of a wrong one, as behind a proxy.
            if not self._wrong_keys.allows(request.client.host if request.client else ""):
                raise RateLimited(
                    "The API key is wrong, as too many from this address have been. Ask for a new one.",
                    limit="wrong_keys_per_second",
                    maximum=WRONG_KEYS_PER_SECOND,
                )
            raise Unauthorized("The API key is wrong or has been revoked. Ask for a new one.")
        return key


def _require_local(request: Request) -> None:
    """Host stops a web page that rebinds its name to 127.0.0.1, and Origin stops one that posts here."""
    host = request.headers.get("host", "")
    parts = HOST_HEADER.fullmatch(host)
    advice = "Without API keys this server answers its own machine only. See `graphmem keys create`."
    if not parts or not is_loopback(parts["v6"] or parts["name"]):
        raise Forbidden(f"The Host header is not a loopback address. {advice}")
    if request.headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
        raise Forbidden(f"The Origin header is another site's. {advice}")
    if request.client and not is_loopback(request.client.host):
        raise Forbidden(f"The request comes from another machine. {advice}")

"""Limits that hold before a request is parsed: its size, its nesting, and its caller's rate."""

import time
from collections import OrderedDict
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from starlette.requests import Request

from graphmem.core.errors import InvalidInput, RateLimited, TooLarge

MAX_BODY_BYTES = 32 * 2**20
MAX_BODY_NESTING = 64
# Each of these takes up to a kilobyte once it is parsed and validated.
MAX_BODY_VALUES = 2_000_000
BURST_SECONDS = 2
MAX_CALLERS = 100_000

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_SQUARE = bytes.maketrans(b"{}", b"[]")
_SCAN_BYTES = 2**18


async def read_body(request: Request, hold: Callable[[int], None]) -> bytes:
    """The whole body, refused once it is known to be too large. `hold` is told the size of each part."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal():
        _check_size(int(declared))
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        _check_size(len(body))
        hold(len(chunk))
    return bytes(body)


def check_structure(body: bytes) -> None:
    if b"\0" in body:  # Python's parser would read it as UTF-16, whose nesting the scan below can't see.
        raise InvalidInput("The body holds a raw NUL byte. Send JSON in UTF-8.")
    if nests_deeper(body, MAX_BODY_NESTING):
        raise InvalidInput(
            f"The body's JSON is past the nesting limit of {MAX_BODY_NESTING} levels. Flatten it.",
            limit="body_nesting",
            maximum=MAX_BODY_NESTING,
        )
    if len(body) > 2 * MAX_BODY_VALUES and _count_values(body) > MAX_BODY_VALUES:
        raise TooLarge(
            f"The body is past the limit of {MAX_BODY_VALUES:,} objects, lists and strings. "
            "Send smaller batches.",
            limit="body_values",
            maximum=MAX_BODY_VALUES,
        )


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise TooLarge(
            f"The body is past the size limit of {MAX_BODY_BYTES // 2**20} MiB. Send smaller batches.",
            limit="body_bytes",
            maximum=MAX_BODY_BYTES,
        )


def nests_deeper(body: bytes, limit: int) -> bool:
    """Whether JSON text nests past `limit`, found without parsing, since parsers recurse."""
    if body.count(b"[") + body.count(b"{") <= limit:
        return False
    brackets, _ = _structure(body)
    depth = 0
    for start in range(0, len(brackets), _SCAN_BYTES):
        depths = depth + np.where(brackets[start : start + _SCAN_BYTES] == ord("["), 1, -1).cumsum()
        if depths.max() > limit:
            return True
        depth = depths[-1]
    return False


def _count_values(body: bytes) -> int:
    brackets, strings = _structure(body)
    return int(np.count_nonzero(brackets == ord("["))) + strings


def _structure(body: bytes) -> tuple[NDArray[np.uint8], int]:
    """The brackets outside strings, all as square ones, and how many strings there are."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(_SQUARE, _NOT_STRUCTURE), np.uint8)
    quotes = marks == ord('"')
    return marks[~np.logical_xor.accumulate(quotes) & ~quotes], int(np.count_nonzero(quotes)) // 2


class RateLimit:
    """A token bucket for each caller. It takes no lock, because only the event loop uses it."""

    def __init__(
        self, per_second: float, clock: Callable[[], float] = time.monotonic, burst: float | None = None
    ) -> None:
        self.per_second = per_second
        self._capacity = max(1, burst or per_second * BURST_SECONDS)
        self._clock = clock
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def allows(self, caller: str) -> bool:
        """Takes a token, if there is one."""
        now = self._clock()
        tokens, then = self._buckets.pop(caller, (self._capacity, now))
        tokens = min(self._capacity, tokens + (now - then) * self.per_second)
        self._buckets[caller] = tokens - (tokens >= 1), now
        if len(self._buckets) > MAX_CALLERS:
            self._buckets.popitem(last=False)
        return tokens >= 1

    def spend(self, key_id: str) -> None:
        if not self.allows(key_id):
            raise RateLimited(
                f"This key is past its rate limit of {self.per_second:g} requests a second. "
                f"Wait and retry, or send batches.",
                limit="requests_per_second",
                maximum=self.per_second,
            )

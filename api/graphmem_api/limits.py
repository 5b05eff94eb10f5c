"""Limits that hold before a request is parsed: its size, its nesting, and its key's rate."""

import time
from collections.abc import Callable

import numpy as np
from starlette.requests import Request

from graphmem.core.errors import InvalidInput, RateLimited, TooLarge

MAX_BODY_BYTES = 32 * 2**20
MAX_BODY_NESTING = 64
BURST_SECONDS = 2

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_SQUARE = bytes.maketrans(b"{}", b"[]")
_SCAN_BYTES = 2**18


async def read_body(request: Request) -> bytes:
    """The whole body, refused as soon as it is known to be past a limit."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal():
        _check_size(int(declared))
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        _check_size(len(body))
    if b"\0" in body:  # Python's parser would read it as UTF-16, whose nesting the scan below can't see.
        raise InvalidInput("The body holds a raw NUL byte. Send JSON in UTF-8.")
    whole = bytes(body)
    if nests_deeper(whole, MAX_BODY_NESTING):
        raise InvalidInput(
            f"The body's JSON is past the nesting limit of {MAX_BODY_NESTING} levels. Flatten it.",
            limit="body_nesting",
            maximum=MAX_BODY_NESTING,
        )
    return whole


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
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(_SQUARE, _NOT_STRUCTURE), np.uint8)
    brackets = marks[~np.logical_xor.accumulate(marks == ord('"')) & (marks != ord('"'))]
    depth = 0
    for start in range(0, len(brackets), _SCAN_BYTES):
        depths = depth + np.where(brackets[start : start + _SCAN_BYTES] == ord("["), 1, -1).cumsum()
        if depths.max() > limit:
            return True
        depth = depths[-1]
    return False


class RateLimit:
    """A token bucket for each key. It takes no lock, because only the event loop uses it."""

    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_second = per_second
        self._capacity = max(1, per_second * BURST_SECONDS)
        self._clock = clock
        self._buckets: dict[str, tuple[float, float]] = {}

    def spend(self, key_id: str) -> None:
        now = self._clock()
        tokens, then = self._buckets.get(key_id, (self._capacity, now))
        tokens = min(self._capacity, tokens + (now - then) * self._per_second)
        if tokens < 1:
            raise RateLimited(
                f"This key is past its rate limit of {self._per_second:g} requests a second. "
                f"Wait and retry, or send batches.",
                limit="requests_per_second",
                maximum=self._per_second,
            )
        self._buckets[key_id] = tokens - 1, now

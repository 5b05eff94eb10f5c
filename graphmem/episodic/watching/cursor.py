"""Cursors: how far a watcher has got, in the counters of the space itself.

Nothing is stored for a watcher. Nodes and steps are numbered in the order of their commits, so the numbers
say what is new, and what has been forgotten meanwhile is never delivered.
"""

import base64
import zlib
from typing import Annotated, Self

import msgspec

from graphmem.core.errors import InvalidInput

_Count = Annotated[int, msgspec.Meta(ge=0)]
_CHECK_BYTES = 4


class Cursor(msgspec.Struct, array_like=True, frozen=True):
    """It holds numbers, and none of users' text."""

    # A checksum of the space's name, and its epoch, which is empty while the space is.
    space: int
    epoch: str
    # The next node, the next step, and how many of that step's changes have been delivered.
    seq: _Count
    step: _Count
    part: _Count = 0
    # The hour up to which oddities have been looked for, if they have.
    judged: int | None = None
    # The checksum of each cause that has been told lately, and the hour in which it was last found.
    told: tuple[tuple[int, int], ...] = ()

    def __str__(self) -> str:
        body = msgspec.msgpack.encode(self)
        return base64.urlsafe_b64encode(body + _check(body)).decode().rstrip("=")

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            data = base64.urlsafe_b64decode(text + "==")
            body = data[:-_CHECK_BYTES]
            if data[-_CHECK_BYTES:] == _check(body):
                return msgspec.msgpack.decode(body, type=cls)
        except (ValueError, msgspec.DecodeError):
            pass
        raise InvalidInput(f"{text!r:.60} is no cursor; pass a watcher's `.cursor`, whole")

    def but(self, **changes: object) -> Self:
        return msgspec.structs.replace(self, **changes)


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def _check(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(_CHECK_BYTES)

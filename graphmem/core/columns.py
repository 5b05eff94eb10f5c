"""A table of integers as bytes that compress well: each column scaled, as differences, in few bytes."""

from collections.abc import Collection

import msgspec
import numpy as np

from graphmem.core.arrays import Ints

_WIDTHS = [np.dtype(name) for name in ("<i1", "<i2", "<i4", "<i8")]
_LIMITS = np.array([2**7, 2**15, 2**31])


class _Packed(msgspec.Struct, array_like=True):
    # By column: its first value, the greatest common divisor of the rest, and the rest's width in bytes.
    firsts: list[int]
    scales: list[int]
    widths: list[int]
    rising: list[int]
    columns: list[bytes]
    # Texts that the integers refer to by position.
    texts: list[str]


_decode = msgspec.msgpack.Decoder(_Packed).decode


def pack(table: Ints, rising: Collection[int], texts: list[str] | None = None) -> bytes:
    """`table[c]` is a column.

    Those in `rising` change little from row to row, and are kept as differences.
    """
    rest, listed = table[:, 1:].copy(), sorted(rising)
    rest[listed] -= table[listed, :-1]
    scales = np.maximum(np.gcd.reduce(rest, axis=1, initial=0), 1)
    rest //= scales[:, None]
    largest = np.maximum(rest.max(axis=1, initial=0), ~rest.min(axis=1, initial=0))
    widths = _LIMITS.searchsorted(largest, side="right").tolist()
    columns = [column.astype(_WIDTHS[width]).tobytes() for column, width in zip(rest, widths, strict=True)]
    return msgspec.msgpack.encode(
        _Packed(table[:, 0].tolist(), scales.tolist(), widths, listed, columns, texts or [])
    )


def unpack(data: bytes) -> tuple[Ints, list[str]]:
    packed = _decode(data)
    table = np.empty((len(packed.columns), 1 + (len(packed.columns[0]) >> packed.widths[0])), np.int64)
    table[:, 0] = packed.firsts
    for column, rest, width, scale in zip(table, packed.columns, packed.widths, packed.scales, strict=True):
        column[1:] = np.frombuffer(rest, _WIDTHS[width])
        if scale > 1:
            column[1:] *= scale
    for at in packed.rising:
        table[at].cumsum(out=table[at])
    return table, packed.texts

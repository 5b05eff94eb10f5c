"""A result as JSON, within the limit on an answer's size.

Many rows can share one long text, so a result that is small in memory can be huge as JSON. Rows are
therefore measured one at a time, and a long list is never held whole.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from pydantic_core import to_json

from graphmem.core.errors import Error, InvalidInput
from graphmem.core.operation import Operation

MAX_ANSWER_BYTES = 512 * 2**20
# A longer list is serialised twice: to measure it, and while it is sent.
HELD_BYTES = 32 * 2**20
PIECE_BYTES = 2**20
# A list inside a result is not measured first unless it is longer, which spares the usual recall.
FEW_ROWS = 20

JSON, JSON_LINES = "application/json", "application/x-ndjson"
# The fields of requests that make an answer smaller.
_NARROWING = ("limit", "offset", "since", "until", "last", "highest", "k", "n", "where", "budget")


def answer(operation: Operation[Any, Any], result: Any) -> Response:
    if operation.streams:
        lines = (operation.adapter.dump_json(item) + b"\n" for item in result)
        return StreamingResponse(lines, media_type=JSON_LINES)
    if not _has_rows(result):
        _measure(operation, map(to_json, _inner_rows(result)))
        body = operation.adapter.dump_json(result)
        _check_size(operation, len(body))
        return Response(body, media_type=JSON)
    held, size = _measure(operation, _pieces(operation, result))
    if size <= HELD_BYTES:
        return Response(held, media_type=JSON)
    return StreamingResponse(
        _pieces(operation, result), headers={"Content-Length": str(size)}, media_type=JSON
    )


def _has_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], BaseModel | dict)


def _inner_rows(result: Any) -> Iterator[Any]:
    for value in vars(result).values() if isinstance(result, BaseModel) else ():
        if _has_rows(value) and len(value) > FEW_ROWS:
            yield from value


def _pieces(operation: Operation[Any, Any], rows: list[Any]) -> Iterator[bytes]:
    piece, dump = bytearray(b"["), operation.adapter.dump_json
    for row in rows:
        if len(piece) >= PIECE_BYTES:
            yield bytes(piece)
            piece.clear()
        piece += dump([row])[1:-1]
        piece += b","
    piece[-1:] = b"]"
    yield bytes(piece)


def _measure(operation: Operation[Any, Any], pieces: Iterable[bytes]) -> tuple[bytes, int]:
    """As many of the pieces as are worth holding, and the size of all."""
    held, size = [], 0
    for piece in pieces:
        size += len(piece)
        _check_size(operation, size)
        if size <= HELD_BYTES:
            held.append(piece)
    return b"".join(held), size


def _check_size(operation: Operation[Any, Any], size: int) -> None:
    if size <= MAX_ANSWER_BYTES:
        return
    past = f"past the size limit of {MAX_ANSWER_BYTES // 2**20} MiB"
    details: dict[str, Any] = {"limit": "answer_bytes", "maximum": MAX_ANSWER_BYTES}
    if operation.access == "write":
        raise Error(f"The write is stored, but its answer is {past}. Send smaller batches.", **details)
    fields = ", ".join(name for name in _NARROWING if name in operation.request.model_fields)
    advice = f"Ask for a part at a time, with {fields}." if fields else "`export` gives a space of any size."
    raise InvalidInput(f"The answer is {past}. {advice}", **details)

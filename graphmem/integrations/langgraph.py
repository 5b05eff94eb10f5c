"""LangGraph's long-term memory store, kept as keyed notes. It needs the extra `langgraph`."""

import asyncio
import hashlib
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Any

from graphmem.asynchronous import AsyncMemory
from graphmem.core.errors import InvalidInput
from graphmem.core.values import MAX_ITEMS, MAX_K, MAX_LABEL, MAX_TEXT, plain
from graphmem.memory import Memory
from graphmem.semantic.notes.originals import LANGGRAPH_KEY
from graphmem.semantic.notes.schema import Note

try:
    from langgraph.store.base import (
        BaseStore,
        GetOp,
        Item,
        ListNamespacesOp,
        MatchCondition,
        Op,
        PutOp,
        Result,
        SearchItem,
        SearchOp,
        get_text_at_path,
    )
except ModuleNotFoundError as error:
    raise ImportError(
        'GraphmemStore needs the extra `langgraph`. In a clone of graphmem: pip install ".[langgraph]"'
    ) from error

__all__ = ["GraphmemStore"]

# A longer label or key goes into a note's key as a digest, after this mark.
_LONGEST_PART, _DIGESTED = 40, "#"
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


class GraphmemStore(BaseStore):
    """A `BaseStore` in one space. Each item is a note, so `recall`, `forget` and `export` see it too.

    Args:
        mem: An open handle, blocking or async. It stays yours to close.
    """

    def __init__(self, mem: Memory | AsyncMemory) -> None:
        self._mem = mem.sync if isinstance(mem, AsyncMemory) else mem

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Run operations. Its reads see none of its writes, and of two writes to one key the last counts.

        Args:
            ops: LangGraph's operations.

        Returns:
            One result for each, in their order.

        Raises:
            InvalidInput: A value is not JSON data, or a filter has an unknown operator. Nothing was written.
        """
        ops = list(ops)
        puts = {_key_of(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}
        gets = [_key_of(op.namespace, op.key) for op in ops if isinstance(op, GetOp)]
        held = {note.key: note for note in self._notes([*gets, *puts], MAX_ITEMS)}
        results = [self._read(op, held) for op in ops]
        self._mem.remember_many(
            _note(key, op, held.get(key)) for key, op in puts.items() if op.value is not None
        )
        for key in (key for key, op in puts.items() if op.value is None):
            self._mem.forget(key=key)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """As `batch`, in a worker thread.

        Args:
            ops: LangGraph's operations.

        Returns:
            One result for each, in their order.
        """
        return await asyncio.to_thread(self.batch, list(ops))

    def _read(self, op: Op, held: Mapping[str | None, Note]) -> Result:
        if isinstance(op, GetOp):
            note = held.get(_key_of(op.namespace, op.key))
            return None if note is None else Item(**_fields(note))
        if isinstance(op, PutOp):
            return None
        if not isinstance(op, SearchOp | ListNamespacesOp):
            raise InvalidInput(f"a {type(op).__name__} is no operation of a store")
        if min(op.limit, op.offset) < 0:
            raise InvalidInput("limit and offset must not be negative")
        if isinstance(op, ListNamespacesOp):
            return self._namespaces(op)[op.offset : op.offset + op.limit]
        return list(islice(self._search(op), op.offset, op.offset + op.limit))

    def _search(self, op: SearchOp) -> Iterator[SearchItem]:
        """What the query recalls, best first, and then the other items, as a search by meaning gives all."""
        given = set()
        listed = ((note, None) for note in self._listed(op.namespace_prefix, op.offset + op.limit))
        for note, score in chain(self._recalled(op), listed):
            value = note.properties["value"]
            if note.key not in given and all(_passes(value.get(k), v) for k, v in (op.filter or {}).items()):
                given.add(note.key)
                yield SearchItem(**_fields(note), score=score)

    def _recalled(self, op: SearchOp) -> Iterator[tuple[Note, float | None]]:
        under = {f"prefix_{len(op.namespace_prefix)}": list(op.namespace_prefix)}
        # The second recall is made only if a filter has refused some of the first.
        for k in sorted({min(op.offset + op.limit, MAX_K), MAX_K}) if op.query else ():
            found = self._mem.recall(op.query, k, where=under)
            yield from ((note, found.scores[note.id]) for note in found.notes)
            if len(found.notes) < k:
                return

    def _listed(self, prefix: Sequence[str], wanted: int) -> Iterator[Note]:
        yield from self._notes([key for keys in self._keys(prefix).values() for key in keys], wanted)

    def _namespaces(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        keys = self._keys(())
        found = [tuple(path.split("/")[1:-1]) for path in keys if _DIGESTED not in path]
        digested = self._notes([own[0] for path, own in keys.items() if _DIGESTED in path], MAX_ITEMS)
        found += [tuple(note.properties["namespace"]) for note in digested]
        conditions = op.match_conditions or ()
        return sorted({each[: op.max_depth] for each in found if all(_fits(each, c) for c in conditions)})

    def _keys(self, prefix: Sequence[str]) -> dict[str, list[str]]:
        """By the path of their namespace, oldest first."""
        found: dict[str, list[str]] = {}
        for key in self._mem.notes.list_keys(_path_of(prefix)):
            found.setdefault(key[: key.rindex("/") + 1], []).append(key)
        return found

    def _notes(self, keys: list[str], count: int) -> Iterator[Note]:
        """In ever larger fetches, of which the first has `count`."""
        at = 0
        while some := keys[at : at + min(count, MAX_ITEMS)]:
            yield from self._mem.notes.list_by_keys(some)
            at, count = at + len(some), 4 * count


def _path_of(namespace: Sequence[str]) -> str:
    return LANGGRAPH_KEY + "".join(f"{_part(label)}/" for label in namespace)


def _key_of(namespace: Sequence[str], key: str) -> str:
    whole = _path_of(namespace) + _part(key)
    if len(whole) > MAX_LABEL:
        raise InvalidInput(f"a namespace of {len(namespace)} labels is too deep; 20 always fit")
    return whole


def _part(text: str) -> str:
    if not isinstance(text, str):
        raise InvalidInput(f"keys and the labels of a namespace are strings, not {type(text).__name__}")
    if len(text) <= _LONGEST_PART and text.isprintable() and "/" not in text and _DIGESTED not in text:
        return text
    return _DIGESTED + hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()


def _note(key: str, op: PutOp, replaced: Note | None) -> dict[str, Any]:
    if not isinstance(op.value, Mapping):
        raise InvalidInput(f"a value is a dict, not a {type(op.value).__name__}")
    namespace, value = list(op.namespace), dict(op.value)
    properties: dict[str, Any] = {"namespace": namespace, "key": op.key, "value": value}
    if replaced:
        properties["created_at"] = _fields(replaced)["created_at"].isoformat()
    # Checked before it is walked, since it may hold itself.
    try:
        value = plain(properties)["value"]
    except ValueError as error:
        raise InvalidInput(f"the item {op.key!r:.60} {error}") from None
    if op.index is None:
        lines = list(_lines(value))
    else:
        lines = [text for path in op.index or () for text in get_text_at_path(value, path)]
    if text := "\n".join(lines).strip():
        # Recall filters by equal properties, so each prefix under which it can be found is one.
        properties |= {f"prefix_{depth}": namespace[:depth] for depth in range(len(namespace) + 1)}
    return {"key": key, "text": text[:MAX_TEXT] or "{}", "properties": properties}


def _lines(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        yield from (line for key, inner in value.items() for line in _lines(inner, key))
    elif isinstance(value, list):
        yield from (line for inner in value for line in _lines(inner, name))
    elif value not in (None, ""):
        yield f"{name}: {value}"


def _fields(note: Note) -> dict[str, Any]:
    updated, created = note.time.astimezone(UTC), note.properties.get("created_at")
    return {
        "namespace": tuple(note.properties["namespace"]),
        "key": note.properties["key"],
        "value": note.properties["value"],
        "created_at": datetime.fromisoformat(created) if created else updated,
        "updated_at": updated,
    }


def _fits(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    path, step = condition.path, 1 if condition.match_type == "prefix" else -1
    pairs = zip(namespace[::step], path[::step], strict=False)
    return len(namespace) >= len(path) and all(wanted in ("*", label) for label, wanted in pairs)


def _passes(value: Any, wanted: Any) -> bool:
    """An object in a filter names some of the value's fields, and a list all of its items."""
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_passes, value, wanted))
    if not isinstance(wanted, dict):
        return bool(value == wanted)
    if any(str(name).startswith("$") for name in wanted):
        return all(_compares(value, name, other) for name, other in wanted.items())
    return isinstance(value, dict) and all(_passes(value.get(name), each) for name, each in wanted.items())


def _compares(value: Any, name: str, other: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == other) == (name == "$eq")
    if name not in _ORDERINGS:
        raise InvalidInput(f"a filter has no operator {name!r}; use $eq, $ne, {', '.join(_ORDERINGS)}")
    try:
        return bool(_ORDERINGS[name](float(value), float(other)))
    except (TypeError, ValueError, OverflowError):
        return isinstance(value, str) and isinstance(other, str) and bool(_ORDERINGS[name](value, other))

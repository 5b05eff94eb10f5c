"""Saved indexes: what a view derives from older nodes, kept in the store so that a restart needn't redo it.

As in a log-structured merge tree, an index is a row of immutable segments and a short tail. Once the tail
is heavy enough, the commit that made it so seals it into a segment. The commit that changes or removes a
node builds its segment anew. So a saved index is never behind its nodes, whenever a process is killed.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphmem.core.kinds import NODE_CODES
from graphmem.core.records import Page, Saved, Segment
from graphmem.engine.index.index import Index
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.retries import Stale
from graphmem.engine.transactions.snapshot import Snapshot

# How many segments of a backlog one commit seals: an ordinary write, and one that does nothing else.
SEALED_BY_A_WRITE, SEALED_AT_ONCE = 1, 16
_FIRST_FETCH, _LARGEST_FETCH = 16, 1_024


class Built(NamedTuple):
    """A segment's pages by name, and the earliest and the latest time in them."""

    pages: dict[str, bytes]
    start: int
    end: int


@dataclass(frozen=True)
class SavedIndex:
    # It changes with what `build` gives, so that older segments are dropped.
    name: str
    # The kind of node that it derives from.
    kind: str
    # A segment is sealed when the weights of its nodes reach `size()`.
    weight: Callable[[Any], int]
    size: Callable[[], int]
    # The same nodes must always give the same bytes, which is how `check` verifies a segment.
    build: Callable[[Snapshot, list[Any]], Built]


def segments_of(index: Index, name: str) -> list[Segment]:
    """Oldest first."""
    held = index.records.get("segment", {}).values()
    return sorted((segment for segment in held if segment.index == name), key=lambda segment: segment.first)


def read_pages(snapshot: Snapshot, segments: Iterable[Segment], name: str) -> list[bytes]:
    """The page of that name from each segment that has one, in their order."""
    ids = [segment.page_id(name) for segment in segments if name in segment.pages]
    found = snapshot.records(Page, ids)
    if len(found) < len(ids):
        # Another worker has built a segment anew since the snapshot was taken.
        raise Stale
    try:
        return [zlib.decompress(found[id_].data) for id_ in ids]
    except zlib.error:
        raise Stale from None


def keep_saved(draft: Draft, indexes: Sequence[SavedIndex]) -> None:
    """Runs before each commit: builds the segments anew that the draft touches, and seals what is due."""
    if not (draft.written or draft.removed or draft.saves_indexes):
        return
    # What another version saved can't be kept up to date, and must not outlive what is forgotten.
    for name in draft.header.saved.keys() - {index.name for index in indexes}:
        del draft.header.saved[name]
        for segment in segments_of(draft.index, name):
            _discard(draft, segment)
    for index in indexes:
        _keep(draft, index)


def _keep(draft: Draft, index: SavedIndex) -> None:
    stored, code = draft.index, NODE_CODES[index.kind]
    saved = draft.header.saved.get(index.name) or Saved(behind=bool((stored.types == code).any()))
    touched = [
        seq for seq in draft.removed | draft.reindexed if seq < saved.beyond and stored.types[seq] == code
    ]
    for segment in segments_of(stored, index.name) if touched else ():
        if any(segment.first <= seq < segment.beyond for seq in touched):
            _discard(draft, segment)
            nodes = list(_nodes(draft, index, segment.first, segment.beyond))
            _write(draft, index, nodes, segment.first, segment.beyond)
    new = sum(
        index.weight(n) for seq, n in draft.written.items() if seq >= stored.size and n.kind == index.kind
    )
    saved = Saved(saved.beyond, saved.unsaved + new, saved.behind)
    if saved.behind or saved.unsaved >= index.size():
        most = (SEALED_AT_ONCE if draft.saves_indexes else SEALED_BY_A_WRITE) + new // index.size()
        saved = _seal(draft, index, saved.beyond, most)
    if stored.size or draft.written:
        draft.header.saved[index.name] = saved


def faults(snapshot: Snapshot, index: SavedIndex) -> Iterator[str]:
    """Where the segments differ from what their nodes give."""
    segments, saved = segments_of(snapshot.index, index.name), snapshot.header.saved.get(index.name, Saved())
    seqs = snapshot.index.of_type(index.kind)
    left = seqs < saved.beyond
    for segment in segments:
        left &= (seqs < segment.first) | (seqs >= segment.beyond)
        nodes = list(_nodes(snapshot, index, segment.first, segment.beyond))
        found = snapshot.records(Page, map(segment.page_id, segment.pages))
        try:
            pages = {name: zlib.decompress(found[segment.page_id(name)].data) for name in segment.pages}
        except (KeyError, zlib.error):
            pages = None
        if (
            not nodes
            or segment.beyond > saved.beyond
            or index.build(snapshot, nodes) != (pages, segment.start, segment.end)
        ):
            yield f"the saved segment {segment.id} differs from its {index.kind}s; `refresh` saves it anew"
    if left.any():
        yield f"the saved index {index.name} lacks {left.sum()} {index.kind}s; `refresh` saves it anew"


def _seal(draft: Draft, index: SavedIndex, first: int, most: int) -> Saved:
    nodes, weight = [], 0
    for node in _nodes(draft, index, first, draft.header.next_seq):
        if not most:
            return Saved(first, 0, behind=True)
        nodes.append(node)
        weight += index.weight(node)
        if weight >= index.size():
            _write(draft, index, nodes, first, node.seq + 1)
            nodes, weight, first, most = [], 0, node.seq + 1, most - 1
    return Saved(first, weight)


def _nodes(snapshot: Snapshot, index: SavedIndex, first: int, beyond: int) -> Iterator[Any]:
    """In order. A node may be small or large, so fetches start small."""
    seqs = (first + np.flatnonzero(snapshot.index.types[first:beyond] == NODE_CODES[index.kind])).tolist()
    seqs += range(max(first, snapshot.index.size), beyond)
    at, count = 0, _FIRST_FETCH
    while at < len(seqs):
        yield from (node for node in snapshot.nodes(seqs[at : at + count]) if node.kind == index.kind)
        at, count = at + count, min(2 * count, _LARGEST_FETCH)


def _write(draft: Draft, index: SavedIndex, nodes: list[Any], first: int, beyond: int) -> None:
    if not nodes:
        return
    pages, start, end = index.build(draft, nodes)
    segment = Segment(
        id=f"{index.name}:{first}",
        index=index.name,
        first=first,
        beyond=beyond,
        start=start,
        end=end,
        stamp=draft.header.version + 1,
        pages=list(pages),
    )
    draft.put(segment)
    for name, data in pages.items():
        draft.put(Page(id=segment.page_id(name), data=zlib.compress(data, 3)))


def _discard(draft: Draft, segment: Segment) -> None:
    draft.discard(segment)
    for name in segment.pages:
        draft.discard_id(Page, segment.page_id(name))

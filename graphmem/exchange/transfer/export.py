"""Export: a space at one moment, copied to disk and handed out in pages."""

import re
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator

import msgspec
import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.errors import Conflict, InvalidInput, StoreUnavailable
from graphmem.core.kinds import LAST_THING_CODE
from graphmem.core.operation import Nothing
from graphmem.core.records import FORMAT, IMPORTING, EpisodeRecord, Header, Receipt, encode
from graphmem.engine.store.protocol import Reader
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.receipts import is_digest
from graphmem.engine.transactions.snapshot import PAGE
from graphmem.exchange.transfer import export_format
from graphmem.exchange.transfer.schema import (
    EDGES,
    EPISODES,
    FILES,
    MANIFEST,
    NODES,
    RECORDS,
    ExportPage,
    ExportRequest,
)

PAGE_BYTES = 4 * 2**20
# A copy that nobody asks for is dropped, since it may hold what has since been forgotten.
IDLE_SECONDS = 120
COPIES_KEPT = 8
# Of one space. Each holds a copy on disk for as long as its reader takes.
BACKUPS_AT_ONCE = 8

_CURSOR = re.compile(r"(\w*)\.([0-9]{1,18})\.([0-9]{1,9})")


class _Copy:
    def __init__(self, store: Reader, header: Header) -> None:
        self.header = header
        self.lock = threading.Lock()
        self.expiry: threading.Timer | None = None
        self.pages: list[tuple[str, int, int]] = []
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        held: dict[str, bytearray] = {name: bytearray() for name in FILES}
        for name, line in _lines(store, header):
            held[name] += line + b"\n"
            if len(held[name]) >= PAGE_BYTES:
                self._add_page(name, held[name])
        for name, rest in held.items():
            if rest:
                self._add_page(name, rest)
        manifest = {"format": FORMAT, "space": export_format.space_fields(header)}
        self._add_page(MANIFEST, bytearray(msgspec.json.encode(manifest)))

    def _add_page(self, name: str, text: bytearray) -> None:
        self.pages.append((name, self._file.tell(), len(text)))
        self._file.write(text)
        text.clear()

    def page(self, number: int) -> ExportPage:
        name, start, size = self.pages[number]
        with self.lock:
            self._file.seek(start)
            text = self._file.read(size).decode()
        following = f"{self.header.epoch}.{self.header.version}.{number + 1}"
        return ExportPage(file=name, text=text, cursor=following if number + 1 < len(self.pages) else None)


_copies: dict[tuple[str, str, int], _Copy] = {}
_copies_lock = threading.Lock()
_being_sent: "weakref.WeakKeyDictionary[_Copy, str]" = weakref.WeakKeyDictionary()


def export(space: Space, request: ExportRequest) -> ExportPage:
    """Writers may go on between pages. A worker that lacks the copy makes the same one, if they haven't."""
    copy, number = (_copy_of(space), 0) if request.cursor is None else _resumed(space, request.cursor)
    page = copy.page(number)
    _keep(space.scope.space, copy, wanted=page.cursor is not None)
    return page


def backup(space: Space, request: Nothing) -> Iterable[ExportPage]:
    """Every page in one answer, so that neither a later write nor a change of worker can disturb it."""
    name = space.scope.space
    with _copies_lock:
        if list(_being_sent.values()).count(name) >= BACKUPS_AT_ONCE:
            raise StoreUnavailable(f"{BACKUPS_AT_ONCE} backups of space {name!r} are being sent; retry")
    copy = _copy_of(space)
    with _copies_lock:
        _being_sent[copy] = name
    return map(copy.page, range(len(copy.pages)))


def _resumed(space: Space, cursor: str) -> tuple[_Copy, int]:
    name = space.scope.space
    if parts := _CURSOR.fullmatch(cursor):
        epoch, version, number = parts[1], int(parts[2]), int(parts[3])
        copy = _copies.get((name, epoch, version)) or _copy_of(space, (epoch, version))
        head = space.store.reader(name).head() or Header(epoch="")
        if (head.epoch, head.rewrites) != (epoch, copy.header.rewrites):
            _keep(name, copy, wanted=False)
            raise _changed(name)
        if number < len(copy.pages):
            return copy, number
    raise InvalidInput("that is no cursor of an export; start again without one")


def _changed(name: str) -> Conflict:
    return Conflict(f"space {name!r} changed under the export; export it again")


def _copy_of(space: Space, expected: tuple[str, int] | None = None) -> _Copy:
    name = space.scope.space
    with space.store.transaction(name, write=False) as store:
        header = store.head() or Header(epoch="")
        if IMPORTING in header.counters:
            raise InvalidInput(
                f"an import into space {name!r} is unfinished; run it again, or erase the space"
            )
        if expected not in (None, (header.epoch, header.version)):
            raise _changed(name)
        return _Copy(store, header)


def _keep(name: str, copy: _Copy, *, wanted: bool) -> None:
    key = name, copy.header.epoch, copy.header.version
    with _copies_lock:
        stale = [key, *list(_copies)[: -COPIES_KEPT + 1]]
        for old in filter(None, (_copies.pop(each, None) for each in stale)):
            if old.expiry:
                old.expiry.cancel()
        if wanted:
            _copies[key] = copy
            copy.expiry = threading.Timer(IDLE_SECONDS, _copies.pop, (key, None))
            copy.expiry.daemon = True
            copy.expiry.start()


def _lines(store: Reader, header: Header) -> Iterator[tuple[str, bytes]]:
    if not header.epoch:
        return
    outline = store.outline()
    ids: dict[int, str] = {}
    labels: dict[int, str] = {}
    # An episode may name a thing that is younger than itself, after a merge, so things are read first.
    things = outline.nodes[outline.nodes[:, 1] <= LAST_THING_CODE, 0]
    for seqs in _pages(things):
        labels.update((thing.seq, thing.label) for thing in store.nodes(seqs))
    for seqs in _pages(outline.nodes[:, 0]):
        for node in sorted(store.nodes(seqs), key=lambda node: node.seq):
            ids[node.seq] = node.id
            name = EPISODES if isinstance(node, EpisodeRecord) else NODES
            yield name, export_format.node_line(node, labels)
    for keys in _pages(outline.keys):
        for edge in sorted(store.edges(keys), key=lambda edge: edge.key):
            yield EDGES, export_format.edge_line(edge, ids)
    for kind in export_format.bookkeeping_kinds():
        for record in store.scan(kind):
            if not (isinstance(record, Receipt) and record.forgotten and is_digest(record.id)):
                yield RECORDS, encode(record)


def _pages(numbers: Ints) -> Iterator[list[int]]:
    ordered = np.unique(numbers)
    return (ordered[first : first + PAGE].tolist() for first in range(0, len(ordered), PAGE))

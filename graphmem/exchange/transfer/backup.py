"""Backup: writing an export as a folder, so that a partial one never passes for whole, and reading it."""

import hashlib
import heapq
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

import msgspec
from filelock import FileLock

from graphmem.core.batches import in_batches
from graphmem.core.errors import Conflict, InvalidInput, StoreUnavailable
from graphmem.core.handle import Send
from graphmem.core.operation import Nothing
from graphmem.core.records import refuse_newer
from graphmem.exchange.ingest.progress import Progress, unwatched
from graphmem.exchange.ingest.source import Source
from graphmem.exchange.transfer.episodic_agent.reader import ForeignRun
from graphmem.exchange.transfer.schema import (
    BACKUP,
    EDGES,
    EPISODES,
    EXPORT,
    FILES,
    MANIFEST,
    NODES,
    RECORDS,
    RESTORE,
    ExportPage,
    ExportRequest,
    Restore,
    Transferred,
)

PAGED_ATTEMPTS = 2
_UNFINISHED, _LOCK = ".unfinished-", "lock"


class _Contents(msgspec.Struct):
    lines: int
    sha256: str


class _Version(msgspec.Struct):
    format: int


class _Manifest(_Version):
    space: dict[str, Any]
    files: dict[str, _Contents] = {}

    def counts(self) -> Transferred:
        episodes, nodes, edges = (self.files[name].lines for name in (EPISODES, NODES, EDGES))
        return Transferred(episodes=episodes, nodes=nodes, edges=edges)


class _Numbered(msgspec.Struct):
    seq: int


def write_export(send: Send, folder: Path) -> Transferred:
    """An earlier export in `folder` stays whole until the new one is complete on disk."""
    if folder.exists() and not folder.is_dir():
        raise InvalidInput(f"{folder} is a file; name a folder")
    others = [name for name in (*FILES, MANIFEST) if (folder / name).exists()]
    if others and not _is_ours(folder):
        raise InvalidInput(f"{folder / others[0]} is not part of a graphmem export; name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(folder)
    with ExitStack() as stack:
        # Files without names, which go with the process however it ends.
        files: dict[str, IO[bytes]] = {
            name: stack.enter_context(tempfile.TemporaryFile(dir=folder)) for name in FILES
        }
        manifest, warnings = _download_whole(send, files)
        staged = stack.enter_context(_staging(folder))
        for name, file in files.items():
            with file, (staged / name).open("wb") as named:
                file.seek(0)
                shutil.copyfileobj(file, named)
        manifest.files = {name: _contents(staged / name) for name in FILES}
        if others and not any(contents.lines for contents in manifest.files.values()):
            raise InvalidInput(
                f"the space is empty, so the export in {folder} was kept; check the space's name"
            )
        (staged / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
        for name in (*FILES, MANIFEST):
            with (staged / name).open("rb+") as file:
                os.fsync(file.fileno())
        # The manifest goes first: its digests then expose any file that wasn't replaced.
        for name in (MANIFEST, *FILES):
            (staged / name).replace(folder / name)
    result = manifest.counts()
    result.warnings += warnings
    if not result.nodes + result.episodes:
        result.warnings.append("the space is empty")
    return result


def _is_ours(folder: Path) -> bool:
    try:
        msgspec.json.decode(_text_of(folder / MANIFEST), type=_Version)
    except (InvalidInput, msgspec.DecodeError):
        return False
    return True


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """A folder whose lock shows that its export is still running."""
    with tempfile.TemporaryDirectory(prefix=_UNFINISHED, dir=folder) as name, ExitStack() as held:
        # Some file systems have no locks.
        with suppress(OSError, NotImplementedError):
            held.enter_context(FileLock(Path(name, _LOCK), timeout=0))
        yield Path(name)


def _remove_abandoned(folder: Path) -> None:
    """What a killed export left may hold what has since been forgotten."""
    for staged in folder.glob(f"{_UNFINISHED}*"):
        # A lock that is held raises an OSError too.
        with suppress(OSError):
            if not staged.is_symlink() and {path.name for path in staged.iterdir()} <= {
                *FILES,
                MANIFEST,
                _LOCK,
            }:
                with suppress(NotImplementedError), FileLock(staged / _LOCK, timeout=0):
                    pass
                shutil.rmtree(staged)


def _download_whole(send: Send, files: dict[str, IO[bytes]]) -> tuple[_Manifest, list[str]]:
    """Paging starts again if something is forgotten meanwhile. The last attempt can't be disturbed."""
    for _ in range(PAGED_ATTEMPTS):
        with suppress(Conflict):
            return _download(_pages(send), files), []
    manifest = _download(send(BACKUP, Nothing()), files)
    return manifest, ["the space kept changing, so the export may hold what was forgotten while it ran"]


def _pages(send: Send) -> Iterator[ExportPage]:
    yield (page := send(EXPORT, ExportRequest()))
    while page.cursor is not None:
        yield (page := send(EXPORT, ExportRequest(cursor=page.cursor)))


def _download(pages: Iterable[ExportPage], files: dict[str, IO[bytes]]) -> _Manifest:
    for file in files.values():
        file.seek(0)
        file.truncate()
    manifest = None
    for page in pages:
        if page.cursor is None:
            manifest = msgspec.json.decode(page.text, type=_Manifest)
        elif page.file in files:
            files[page.file].write(page.text.encode())
        else:
            raise InvalidInput(f"the server exports {page.file!r}, which is new; upgrade graphmem")
    if manifest is None:
        raise StoreUnavailable("the server's answer was cut short; export again")
    return manifest


def import_folder(
    send: Send, folder: Path, on_progress: Progress = unwatched, *, skip_bad: bool
) -> Transferred:
    if not folder.is_dir():
        raise InvalidInput(f"{folder} is not a folder; a single log is loaded by `graphmem ingest`")
    if _is_export(folder):
        return _restore(send, folder, on_progress)
    return ForeignRun(folder, skip_bad=skip_bad).send(send, on_progress)


def _is_export(folder: Path) -> bool:
    """Whether graphmem wrote the folder. Its nodes show that even where the manifest was left behind."""
    if not (folder / NODES).is_file():
        return (folder / MANIFEST).is_file() and _is_ours(folder)
    try:
        first = json.loads(next(_lines(folder / NODES), "{}"))
    except (ValueError, RecursionError):
        first = {}
    return (isinstance(first, dict) and {"seq", "node_type", "updated_at"} <= first.keys()) or _is_ours(
        folder
    )


def _restore(send: Send, folder: Path, on_progress: Progress) -> Transferred:
    manifest = _checked_manifest(folder)
    export = hashlib.sha256(msgspec.json.encode(manifest)).hexdigest()
    total = sum(contents.lines for contents in manifest.files.values())
    done = send(RESTORE, Restore(export=export, position=0))
    for batch in in_batches(islice(_in_order(folder), done, None), lambda item: len(item[1])):
        parts: dict[str, Any] = {part: [line for of, line in batch if of == part] for part in dict(batch)}
        if send(RESTORE, Restore(export=export, position=done, **parts)) != done + len(batch):
            raise Conflict("another process is importing into this space; let it finish")
        done += len(batch)
        on_progress(done, total)
    if total or manifest.space.get("next_seq"):
        send(RESTORE, Restore(export=export, position=done, space=manifest.space))
    return manifest.counts()


def _checked_manifest(folder: Path) -> _Manifest:
    for name in (MANIFEST, *FILES):
        if not (folder / name).is_file():
            raise InvalidInput(f"{folder / name} is missing; an export needs all five of its files")
        if name == MANIFEST:
            manifest = _read_manifest(folder)
        elif _contents(folder / name) != manifest.files.get(name):
            raise InvalidInput(
                f"{folder / name} doesn't match {MANIFEST}, so it was cut short, edited or taken from "
                "another export; nothing was written"
            )
    return manifest


def _read_manifest(folder: Path) -> _Manifest:
    text = _text_of(folder / MANIFEST)
    try:
        refuse_newer(msgspec.json.decode(text, type=_Version).format, f"the export in {folder}")
        return msgspec.json.decode(text, type=_Manifest)
    except msgspec.DecodeError as error:
        raise InvalidInput(f"{folder / MANIFEST} is damaged: {error}") from None


def _in_order(folder: Path) -> Iterator[tuple[str, str]]:
    numbered = msgspec.json.Decoder(_Numbered).decode
    nodes = heapq.merge(
        _lines(folder / NODES), _lines(folder / EPISODES), key=lambda line: numbered(line).seq
    )
    parts = {"nodes": nodes, "edges": _lines(folder / EDGES), "records": _lines(folder / RECORDS)}
    return ((part, line) for part, lines in parts.items() for line in lines)


def _contents(path: Path) -> _Contents:
    digest, count = hashlib.sha256(), 0
    for line in _lines(path):
        digest.update(line.encode("utf-8", "surrogateescape") + b"\n")
        count += 1
    return _Contents(count, digest.hexdigest())


def _lines(path: Path) -> Iterator[str]:
    """Line ends and a byte-order mark may change on the way, as through Git on Windows."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        yield from (line.removesuffix("\n") for line in file if not line.isspace())


def _text_of(path: Path) -> str:
    return "".join(Source(str(path), path).pieces())

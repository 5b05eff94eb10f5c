"""Backup: writing an export as a folder, so that a partial one never passes for whole, and reading it."""

import hashlib
import heapq
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from graphmem.core.batches import in_batches
from graphmem.core.errors import Conflict, InvalidInput
from graphmem.core.handle import Send
from graphmem.core.records import refuse_newer
from graphmem.ingest.progress import Progress, unwatched
from graphmem.ingest.source import Source
from graphmem.transfer.episodic_agent.reader import ForeignRun
from graphmem.transfer.schema import (
    EDGES,
    EPISODES,
    EXPORT,
    FILES,
    MANIFEST,
    NODES,
    RECORDS,
    RESTORE,
    ExportRequest,
    Restore,
    Transferred,
)

EXPORT_ATTEMPTS = 3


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
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as name:
        staged = Path(name)
        manifest = _download_whole(send, staged)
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
    if not result.nodes + result.episodes:
        result.warnings.append("the space is empty")
    return result


def _is_ours(folder: Path) -> bool:
    try:
        msgspec.json.decode(_text_of(folder / MANIFEST), type=_Version)
    except (InvalidInput, msgspec.DecodeError):
        return False
    return True


def _download_whole(send: Send, folder: Path) -> _Manifest:
    for _ in range(EXPORT_ATTEMPTS - 1):
        try:
            return _download(send, folder)
        except Conflict:
            continue  # Something was forgotten meanwhile, and a backup mustn't keep it.
    return _download(send, folder)


def _download(send: Send, folder: Path) -> _Manifest:
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / name).open("wb")) for name in FILES}
        page = send(EXPORT, ExportRequest())
        while page.cursor is not None:
            if page.file not in files:
                raise InvalidInput(f"the server exports {page.file!r}, which is new; upgrade graphmem")
            files[page.file].write(page.text.encode())
            page = send(EXPORT, ExportRequest(cursor=page.cursor))
    return msgspec.json.decode(page.text, type=_Manifest)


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

"""Reading files and folders as documents."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from graphmem.core.errors import InvalidInput
from graphmem.core.handle import Send
from graphmem.core.normalisation import normalise
from graphmem.exchange.ingest.batch import BAG_METADATA, FOLDER_LOG, read_files
from graphmem.exchange.ingest.formats.logs.reader import Options
from graphmem.exchange.ingest.formats.markdown import MARKDOWN, SUFFIXES, sections_of
from graphmem.exchange.ingest.progress import Progress
from graphmem.exchange.ingest.source import open_source
from graphmem.semantic.notes.schema import LIST_DOCUMENTS, STORE_DOCUMENT, Document, OfFolder

MAX_DOCUMENT_CHARACTERS = 5_000_000
MAX_FOLDER_CHARACTERS = 200_000_000


@dataclass
class Shelf:
    """Documents that have been read and checked. `folders` stand for those that were read whole."""

    documents: list[Document] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def holds_documents(name: str, options: Options) -> bool:
    """A Markdown file that is mostly one table of observations is a log."""
    path = Path(name)
    if path.is_dir():
        is_log = (path / FOLDER_LOG).exists() or (path / BAG_METADATA).exists()
        return not is_log and next(_files(path), None) is not None
    if options.mapping or path.suffix.lower() not in MARKDOWN or not path.is_file():
        return False
    try:
        with read_files([name], options) as batch, open_source(name, options.encoding) as source:
            rows, lines = batch.spool.count(), sum(bool(text.strip()) for _, text in source.lines())
            return not rows or 2 * (rows + batch.spool.count_rejected() + 2) < lines
    except InvalidInput:
        return True


def document_of(text: str, name: str, folder: str | None = None) -> Document:
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise InvalidInput(f"{name}: a document may have at most {MAX_DOCUMENT_CHARACTERS:,} characters")
    try:
        return Document(name=name, sections=sections_of(text, name), folder=folder)
    except InvalidInput as error:
        raise InvalidInput(f"{name}: {error}") from None


def read_documents(
    names: Sequence[str | Path], encoding: str | None = None, *, name: str | None = None
) -> Shelf:
    """A document's name is its path, beginning with the folder that was given or that holds it."""
    shelf, size = Shelf(), 0
    for given in (Path(os.path.abspath(each)) for each in names):  # noqa: PTH100
        root = given if given.is_dir() else given.parent
        folder = hashlib.blake2b(os.fsencode(root), digest_size=8).hexdigest()
        shelf.folders += [folder] * given.is_dir()
        for path in _files(given) if given.is_dir() else [given]:
            with open_source(path, encoding) as source:
                text = ""
                for piece in source.pieces():
                    if len(text := text + piece) > MAX_DOCUMENT_CHARACTERS:
                        break
            own = name or normalise("NFC", path.relative_to(root.parent).as_posix())
            shelf.documents.append(document_of(text, own, None if name else folder))
            shelf.warnings += [f"{own}: {notice}" for notice in source.notices]
            if (size := size + len(text)) > MAX_FOLDER_CHARACTERS:
                raise InvalidInput(
                    f"one ingest takes {MAX_FOLDER_CHARACTERS:,} characters of documents at most"
                )
    return shelf


def store_documents(send: Send, shelf: Shelf, on_progress: Progress) -> dict[str, int]:
    """Also removes the documents that their folder no longer has. Returns counts."""
    names = {document.name for document in shelf.documents}
    known = (name for folder in shelf.folders for name in send(LIST_DOCUMENTS, OfFolder(folder=folder)))
    work = shelf.documents + [Document(name=name, sections=[]) for name in known if name not in names]
    counts = {"documents": len(shelf.documents), "sections": 0, "added": 0, "removed": 0}
    for done, document in enumerate(work, 1):
        stored = send(STORE_DOCUMENT, document)
        for what, count in (
            ("sections", len(stored.note_ids)),
            ("added", stored.added),
            ("removed", stored.removed),
        ):
            counts[what] += count
        if stored.moved and stored.removed:
            shelf.warnings.append(f"{stored.name} has replaced a document of that name from another folder")
        on_progress(done, len(work))
    return counts


def _files(folder: Path) -> Iterator[Path]:
    """Hidden files and folders are passed over."""
    for directory, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        paths = (Path(directory, name) for name in sorted(files) if not name.startswith("."))
        yield from (path for path in paths if path.suffix.lower() in SUFFIXES and path.is_file())

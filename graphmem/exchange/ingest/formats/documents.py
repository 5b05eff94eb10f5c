"""Reading files and folders as documents."""

import hashlib
import io
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from graphmem.core.errors import InvalidInput
from graphmem.core.handle import Send
from graphmem.core.normalisation import normalise
from graphmem.exchange.ingest.batch import FOLDER_LOG, bag_files, read_files
from graphmem.exchange.ingest.formats.logs.reader import Options
from graphmem.exchange.ingest.formats.markdown import MARKDOWN, SUFFIXES, Vault, sections_of
from graphmem.exchange.ingest.progress import Progress
from graphmem.exchange.ingest.source import open_source
from graphmem.semantic.notes.schema import (
    LIST_DOCUMENTS,
    MAX_DOCUMENT_NAME,
    NAME_FOLDER,
    STORE_DOCUMENT,
    Document,
    FolderNames,
    OfFolder,
    digest_of_texts,
)

MAX_DOCUMENT_CHARACTERS = 5_000_000
MAX_FOLDER_CHARACTERS = 200_000_000


@dataclass
class Folder:
    """The documents that were read from one folder. If that was all of it, the space drops its others."""

    path: Path
    documents: list[Document]
    is_whole: bool


@dataclass
class Shelf:
    """Documents that have been read and checked."""

    folders: list[Folder] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def documents(self) -> list[Document]:
        return [document for folder in self.folders for document in folder.documents]


def holds_documents(name: str, options: Options) -> bool:
    """A Markdown file that is mostly one table of observations is a log."""
    path = Path(name)
    if path.is_dir():
        is_log = (path / FOLDER_LOG).exists() or bag_files(path)
        return not is_log and next(_files(path), None) is not None
    if options.mapping or path.suffix.lower() not in MARKDOWN or not path.is_file():
        return False
    try:
        with read_files([name], options) as batch, open_source(name, options.encoding) as source:
            rows, lines = batch.spool.count(), sum(bool(text.strip()) for _, text in source.lines())
            return not rows or 2 * (rows + batch.spool.count_rejected() + 2) < lines
    except InvalidInput:
        return True


def document_of(text: str, name: str, folder: str | None = None, vault: Vault | None = None) -> Document:
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise InvalidInput(f"{name}: a document may have at most {MAX_DOCUMENT_CHARACTERS:,} characters")
    try:
        return Document(name=name, sections=sections_of(text, name, vault), folder=folder)
    except InvalidInput as error:
        raise InvalidInput(f"{name}: {error}") from None


def read_documents(
    names: Sequence[str | Path], encoding: str | None = None, *, name: str | None = None
) -> Shelf:
    """A document's name is its path, beginning with the folder that was given or that holds it."""
    shelf, size = Shelf(), 0
    for given in (Path(os.path.abspath(each)) for each in names):  # noqa: PTH100
        root = given if given.is_dir() else given.parent
        paths = list(_files(given)) if given.is_dir() else [given]
        own = [name or normalise("NFC", path.relative_to(root.parent).as_posix()) for path in paths]
        folder, vault = Folder(root, [], given.is_dir()), Vault(own)
        shelf.folders.append(folder)
        for path, its_name in zip(paths, own, strict=True):
            with open_source(path, encoding) as source, io.StringIO() as text:
                for piece in source.pieces():
                    text.write(piece)
                    if text.tell() > MAX_DOCUMENT_CHARACTERS:
                        break
                folder.documents.append(
                    document_of(text.getvalue(), its_name, None if name else _id_of(root), vault)
                )
                size += text.tell()
            shelf.warnings += [f"{its_name}: {notice}" for notice in source.notices]
            if size > MAX_FOLDER_CHARACTERS:
                raise InvalidInput(
                    f"one ingest takes {MAX_FOLDER_CHARACTERS:,} characters of documents at most"
                )
    return shelf


def named_apart(send: Send, folder: Folder, warnings: list[str]) -> list[Document]:
    """Its documents. If another folder has the same name, theirs begin with the folders above it too."""
    own = normalise("NFC", folder.path.name)
    above = [normalise("NFC", part) for part in folder.path.parent.parts[1:]]
    leads = ["".join(f"{part}/" for part in above[first:]) for first in range(len(above), -1, -1)]
    leads = [lead for lead in (*leads, f"{_id_of(folder.path)}/") if len(lead + own) < MAX_DOCUMENT_NAME]
    digests = {each.name: digest_of_texts(s.text for s in each.sections) for each in folder.documents}
    lead = send(NAME_FOLDER, FolderNames(folder=_id_of(folder.path), name=own, leads=leads, digests=digests))
    if not lead:
        return folder.documents
    warnings.append(f"the space has another folder called {own}, so this one is called {lead}{own}")
    return [
        Document(
            name=lead + each.name,
            folder=each.folder,
            sections=[
                s.model_copy(
                    update={
                        "links": [lead + link for link in s.links if len(lead + link) <= MAX_DOCUMENT_NAME]
                    }
                )
                for s in each.sections
            ],
        )
        for each in folder.documents
    ]


def store_documents(send: Send, shelf: Shelf, on_progress: Progress) -> dict[str, int]:
    """Also removes the documents that their folder no longer has. Returns counts."""
    counts = Counter(documents=0, sections=0, added=0, removed=0)
    total = len(shelf.documents)
    for folder in shelf.folders:
        work = named_apart(send, folder, shelf.warnings)
        known = send(LIST_DOCUMENTS, OfFolder(folder=_id_of(folder.path))) if folder.is_whole else []
        lost = sorted(set(known) - {document.name for document in work})
        for document in (*work, *(Document(name=name, sections=[]) for name in lost)):
            stored = send(STORE_DOCUMENT, document)
            counts.update(sections=len(stored.note_ids), added=stored.added, removed=stored.removed)
            counts["documents"] += document.folder is not None
            on_progress(counts["documents"], total)
    return dict(counts)


def _id_of(folder: Path) -> str:
    return hashlib.blake2b(os.fsencode(folder), digest_size=8).hexdigest()


def _files(folder: Path) -> Iterator[Path]:
    """Hidden files and folders are passed over."""
    for directory, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        paths = (Path(directory, name) for name in sorted(files) if not name.startswith("."))
        yield from (path for path in paths if path.suffix.lower() in SUFFIXES and path.is_file())

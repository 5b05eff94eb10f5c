"""The public method that stores a document."""

import os
import warnings
from pathlib import Path

from graphmem.core.errors import InvalidInput
from graphmem.core.handle import Handle
from graphmem.semantic.notes.schema import STORE_DOCUMENT, StoredDocument


class DocumentMethods(Handle):
    def remember_document(self, source: str | os.PathLike[str], *, name: str | None = None) -> StoredDocument:
        """Store Markdown or plain text as a note for each section. Storing it again updates what changed.

        Args:
            source: The path of a file. With `name`, a string is the document's text, of up to 5,000,000
                characters.
            name: Up to 240 characters, by which it is updated and linked to. By default the names of the file
                and its folder, as in "docs/setup.md", or from higher up if another folder has that name.
                A name that ends in ".txt" is not read as Markdown.

        Returns:
            The ids of its sections, and how many were added and removed.

        Raises:
            InvalidInput: There is no such file, it is not text, or it is too long.
        """
        from graphmem.exchange.ingest.formats.documents import document_of, named_apart, read_documents

        if not (isinstance(source, str | os.PathLike) and isinstance(name, str | None)):
            raise InvalidInput("a document is a path, or a text with a name")
        if isinstance(source, str) and name is not None:
            return self._connection.send(STORE_DOCUMENT, document_of(source, name))
        if not os.path.isfile(source):  # noqa: PTH113
            raise InvalidInput(
                f"there is no file {os.fspath(source)!r:.100}; to store a text, give it a name="
            )
        shelf = read_documents([Path(source)], name=name)
        documents = (
            shelf.documents if name else named_apart(self._connection.send, shelf.folders[0], shelf.warnings)
        )
        for warning in shelf.warnings:
            warnings.warn(warning, stacklevel=2)
        return self._connection.send(STORE_DOCUMENT, documents[0])

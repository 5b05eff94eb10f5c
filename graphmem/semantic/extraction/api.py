"""The public method that runs the extractor on older notes."""

from collections.abc import Callable

from graphmem.core.handle import Handle
from graphmem.modules.protocol import ModelError
from graphmem.semantic.extraction.schema import EXTRACT, Extracted


class ExtractionMethods(Handle):
    def extract(self, *, progress: Callable[[int], object] | None = None) -> Extracted:
        """Find the entities and facts in every note that no extractor has read. A second call resumes.

        It uses this handle's extractor, or else the server's.

        Args:
            progress: Called with the number of notes in each page that is done.

        Returns:
            How many notes were read, and how many facts they gave.

        Raises:
            InvalidInput: There is no extractor.
            ModelError: The extractor failed on some notes, which wait for the next call. The rest is stored.
        """
        done, failed, cause = Extracted(), 0, None
        cursor: int | None = 0
        while cursor is not None:
            page = self._connection.call(EXTRACT, cursor=cursor)
            done.notes += page.notes
            done.facts += page.facts
            failed, cause, cursor = failed + page.failed, page.cause or cause, page.cursor
            if progress and page.notes:
                progress(page.notes)
        if failed:
            raise ModelError(
                f"The extractor failed on {failed:,} notes, which await the next run: {cause}",
                notes=done.notes,
                failed=failed,
            )
        return done

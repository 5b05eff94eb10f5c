"""Public methods of export and import."""

import os
from pathlib import Path

from graphmem.core.handle import Handle
from graphmem.exchange.transfer.schema import Transferred


class TransferMethods(Handle):
    # The readers of files are imported on use, because most programs need none.

    def export(self, folder: str | os.PathLike[str]) -> Transferred:
        """Write the whole space, as it is at one moment, into a folder.

        Args:
            folder: It is made if it is missing. An earlier export in it is replaced once this one is whole.

        Returns:
            How many `episodes`, `nodes` and `edges` were written, and any `warnings`.

        Raises:
            InvalidInput: `folder` is a file, or has other files under an export's names; an empty space would
                replace an export; or an import into the space is unfinished.
            OSError: The folder can't be written.
        """
        from graphmem.exchange.transfer.backup import write_export

        return write_export(self._connection.send, Path(folder))

    def import_(self, folder: str | os.PathLike[str], *, skip_bad: bool = False) -> Transferred:
        """Restore an export into this space, or add a run of episodic-agent to it.

        Calling it again resumes an interrupted import.

        Args:
            folder: The folder of the export or the run. An export needs an empty space.
            skip_bad: Leave out a run's bad lines instead of failing. It has no effect on an export.

        Returns:
            How many `episodes`, `nodes` and `edges` were added, the `duplicates`, and any `warnings`.

        Raises:
            InvalidInput: `folder` is not a folder, or its files are missing, damaged or edited.
            Conflict: The space is not empty, or another import into it is unfinished or running.
        """
        from graphmem.exchange.transfer.backup import import_folder

        return import_folder(self._connection.send, Path(folder), skip_bad=skip_bad)

"""Export and import."""

import os
from pathlib import Path

from graphmem.core.handle import Handle
from graphmem.transfer.schema import Transferred


class TransferMethods(Handle):
    # The readers of files are imported on use, because most programs need none.

    def export(self, folder: str | os.PathLike[str]) -> Transferred:
        """Write the whole space, as it is at one moment, into a folder, replacing an earlier export."""
        from graphmem.transfer.backup import write_export

        return write_export(self._connection.send, Path(folder))

    def import_(self, folder: str | os.PathLike[str], *, skip_bad: bool = False) -> Transferred:
        """Restore an export into this space, which must be empty, or add a run of episodic-agent to it.

        Calling it again resumes an interrupted import. `skip_bad` leaves out a run's bad lines.
        """
        from graphmem.transfer.backup import import_folder

        return import_folder(self._connection.send, Path(folder), skip_bad=skip_bad)

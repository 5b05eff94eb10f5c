"""Export and import."""

import os
from pathlib import Path

from graphmem.facade.handle import Handle
from graphmem.model.transfer import Transferred


class TransferMethods(Handle):
    # graphmem.files is imported on use, because a client of a server otherwise needs none of the engine.

    def export(self, folder: str | os.PathLike[str]) -> Transferred:
        """Write the whole space, as it is at one moment, into a folder, replacing an earlier export."""
        from graphmem.files.backup import write_export

        return write_export(self._send, Path(folder))

    def import_(self, folder: str | os.PathLike[str], *, skip_bad: bool = False) -> Transferred:
        """Restore an export into this space, which must be empty, or add a run of episodic-agent to it.

        Calling it again resumes an interrupted import. `skip_bad` leaves out a run's bad lines.
        """
        from graphmem.files.backup import import_folder

        return import_folder(self._send, Path(folder), skip_bad=skip_bad)

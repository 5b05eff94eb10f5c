"""Reading logs, and export and import."""

# Importing a module registers its handlers.
from graphmem.files import adopting, dumping, resending, restoring  # noqa: F401

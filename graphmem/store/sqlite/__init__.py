"""The embedded store."""

from graphmem.store.sqlite.engine import SqliteStore

__all__ = ["SqliteStore"]

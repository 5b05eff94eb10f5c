"""The embedded store, on SQLite."""

from graphmem.store.sqlite.engine import SqliteStore

__all__ = ["SqliteStore"]

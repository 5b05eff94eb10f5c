"""The embedded store, on SQLite."""

from graphmem.engine.store.sqlite.engine import SqliteStore

__all__ = ["SqliteStore"]

"""Stores keep records and edges, in SQLite or Neo4j. Nothing outside this folder knows which it has."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graphmem.core.errors import InvalidInput
from graphmem.engine.store.protocol import Store

_NEO4J_SCHEMES = {"bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc"}


def open_store(
    address: str,
    auth: tuple[str, str] | None = None,
    database: str | None = None,
    driver_options: Mapping[str, Any] | None = None,
) -> Store:
    # Imported here, because the Neo4j driver is slow to load and the embedded store doesn't need it.
    scheme, is_url, _ = address.partition("://")
    if not is_url:
        if re.fullmatch(r"[\w.-]+:\d{2,5}", address) and not Path(address).exists():
            raise InvalidInput(
                f"{address!r} looks like a server; put bolt:// or http:// before it, or ./ for a file"
            )
        from graphmem.engine.store.sqlite import SqliteStore

        return SqliteStore(address)
    if scheme.lower() not in _NEO4J_SCHEMES:
        raise InvalidInput(
            f"unknown kind of store {scheme!r:.40}; give a file, ':memory:', bolt://, neo4j:// or http://"
        )
    from graphmem.engine.store.neo4j.engine import Neo4jStore

    if auth is None and "NEO4J_PASSWORD" in os.environ:
        auth = os.environ.get("NEO4J_USERNAME", "neo4j"), os.environ["NEO4J_PASSWORD"]
    return Neo4jStore(address, auth, database or os.environ.get("NEO4J_DATABASE"), driver_options or {})

"""A real Neo4j for the tests, from wherever this machine can get one."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from graphmem.core.errors import Error
from graphmem.engine.store.distribution import DEFAULT_VERSION
from graphmem.engine.store.launcher import LocalNeo4j

VERSION = os.environ.get("GRAPHMEM_TEST_NEO4J_VERSION", DEFAULT_VERSION)


class NoNeo4j(Exception):
    """This machine can't provide a Neo4j. The message says why."""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def neo4j_server():
    """Yield `(uri, (user, password))`: of NEO4J_URI, else of a container, else of a launched server."""
    if uri := os.environ.get("NEO4J_URI"):
        yield uri, (os.environ.get("NEO4J_USERNAME", "neo4j"), os.environ.get("NEO4J_PASSWORD", ""))
    elif _docker_runs():
        with _container() as address:
            yield address
    else:
        with launched_neo4j() as (server, launch):
            yield launch.uri, server.auth


@contextmanager
def launched_neo4j(browser=False, parent=None):
    """Yield `(server, launch)` of a Neo4j that is the caller's alone, to stop, kill or restart."""
    with tempfile.TemporaryDirectory(prefix="graphmem-neo4j-", dir=parent) as home:
        server = LocalNeo4j(Path(home))
        try:
            launch = server.up(
                bolt_port=free_port(), browser_port=free_port() if browser else None, version=VERSION
            )
        except Error as error:
            raise NoNeo4j(f"No Neo4j could be started: {error}") from error
        try:
            yield server, launch
        finally:
            server.down()


def _docker_runs():
    try:
        return bool(shutil.which("docker")) and not (
            subprocess.run(["docker", "info"], capture_output=True, timeout=20).returncode
        )
    except subprocess.TimeoutExpired:
        return False


@contextmanager
def _container():
    from testcontainers.community.neo4j import Neo4jContainer

    password = secrets.token_hex(12)
    container = Neo4jContainer(f"neo4j:{VERSION}", username="neo4j", password=password)
    container.with_env("NEO4J_dbms_usage__report_enabled", "false")
    if not VERSION.startswith("5."):
        container.with_env("NEO4J_dbms_fleet__manager_enabled", "false")
        container.with_env("NEO4J_server_fleet__discovery_enabled", "false")
    with container:
        yield container.get_connection_url(), ("neo4j", password)

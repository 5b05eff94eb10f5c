"""Real stores and a real server. `mem` runs a test on SQLite, on Neo4j and over HTTP."""

import json
import os
import uuid
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

import graphmem
from graphmem.cli import app
from tests.neo4j_server import NoNeo4j, neo4j_server
from tests.serving import serving

pytest_plugins = ["tests.browser"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

for _name in [name for name in os.environ if name.startswith("GRAPHMEM_")]:
    del os.environ[_name]
# Java's optimising compiler costs a short-lived Neo4j more than it saves.
os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")


def pytest_configure(config):
    """Parallel workers share one Neo4j, through the environment. Without one, `neo4j_uri` says why."""
    if getattr(config.option, "numprocesses", None) and not hasattr(config, "workerinput"):
        stack = ExitStack()
        config.add_cleanup(stack.close)
        with suppress(NoNeo4j):
            uri, (user, password) = stack.enter_context(neo4j_server())
            os.environ.update(NEO4J_URI=uri, NEO4J_USERNAME=user, NEO4J_PASSWORD=password)


@pytest.fixture(scope="session")
def neo4j_uri():
    """Its user and password are in the environment, where subprocesses find them too."""
    with ExitStack() as stack:
        try:
            uri, (user, password) = stack.enter_context(neo4j_server())
        except NoNeo4j as reason:
            if os.environ.get("CI"):
                raise
            pytest.skip(f"NO NEO4J, SO ITS TESTS DID NOT RUN: {reason}")
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("NEO4J_USERNAME", user)
        patch.setenv("NEO4J_PASSWORD", password)
        yield uri


@pytest.fixture(scope="session")
def cypher(neo4j_uri):
    """Runs plain Cypher, and returns its records as tuples."""
    import neo4j

    auth = os.environ["NEO4J_USERNAME"], os.environ["NEO4J_PASSWORD"]
    with neo4j.GraphDatabase.driver(
        neo4j_uri, auth=auth, telemetry_disabled=True, notifications_min_severity="OFF"
    ) as driver:
        database = os.environ.get("NEO4J_DATABASE", "neo4j")
        yield lambda query, **values: [
            tuple(record) for record in driver.execute_query(query, values, database_=database).records
        ]


@pytest.fixture(scope="session")
def server_url(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server") / "served.db") as url:
        yield url


@pytest.fixture(params=["sqlite", "neo4j", "http"])
def store(request, tmp_path):
    """An address for `graphmem.open`. Narrow it with `parametrize("store", ["neo4j"], indirect=True)`."""
    if request.param == "sqlite":
        return str(tmp_path / "test.db")
    return request.getfixturevalue("neo4j_uri" if request.param == "neo4j" else "server_url")


@pytest.fixture
def open_space(store):
    """Opens a space that no other test uses, or reopens one by its name, and erases it afterwards."""
    opened = []

    def opener(name=None, **options):
        opened.append(graphmem.open(store, name or f"test-{uuid.uuid4().hex}", **options))
        return opened[-1]

    yield opener
    for mem in opened:
        mem.close()
    if opened:
        with graphmem.open(store, opened[0].name) as mem:
            for name in {mem.name for mem in opened}:
                mem.space(name).erase()


@pytest.fixture
def mem(open_space):
    return open_space()


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which are not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(
            "the public data sets are not beside the checkout; docs/quality.md says where to get them"
        )
    return folder


@pytest.fixture
def small_segments(monkeypatch):
    """History and text are saved every few steps and notes, in this process, to give many segments."""
    monkeypatch.setattr("graphmem.episodic.episodes.history_pages.SEGMENT_STEPS", 7)
    monkeypatch.setattr("graphmem.semantic.notes.text_pages.SEGMENT_NOTES", 7)
    monkeypatch.setattr("graphmem.engine.transactions.saved_graph.PART_NODES", 8)
    monkeypatch.setattr("graphmem.engine.transactions.saved_graph.SAVED_EVERY", 3)
    monkeypatch.setattr("graphmem.engine.transactions.saved_graph.MOST_CHANGED", 2)


@pytest.fixture
def local():
    """For rules of ranking, which no store has a part in."""
    with graphmem.open(":memory:") as mem:
        yield mem


@pytest.fixture
def cli(store):
    """Runs a command in this process, on the space of `mem`, and returns what it printed as JSON."""

    def run(mem, *arguments):
        words = [*map(str, arguments), "--store", store, "--space", mem.name, "--json"]
        return json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)

    return run


@pytest.fixture
def exported(tmp_path):
    """The bytes of each file of a space's export."""

    def export(mem):
        folder = tmp_path / uuid.uuid4().hex
        mem.export(folder)
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    return export


@pytest.fixture(scope="session")
def spacy_model():
    if find_spec("en_core_web_sm") is None and not os.environ.get("CI"):
        pytest.skip("spaCy's model is not installed: python -m spacy download en_core_web_sm")

import json
import uuid

import pytest
from typer.testing import CliRunner

from graphmem.cli import app
from graphmem.files.batch import read_files
from graphmem.files.columns import parse_mapping
from graphmem.files.lookup import read_lookup
from graphmem.files.reader import Options


class Read:
    """What the readers make of some bytes, before any store sees it."""

    def __init__(self, path, mapping=(), lookup=None, **options):
        options = Options(parse_mapping(mapping), lookup=lookup and read_lookup(lookup), **options)
        with read_files([path], options) as batch:
            self.observations = [row.observation for row in batch.spool.observations()]
            self.bad = [(row.line, row.cause) for row in batch.spool.rejected()]
            self.warnings = "\n".join(batch.readings[0].warnings)
        self.ids = [observation["id"] for observation in self.observations]
        self.times = [observation.get("time") for observation in self.observations]
        self.sightings = [thing for each in self.observations for thing in each.get("entities", ())]


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def write(content, name="log"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return write


@pytest.fixture(scope="module")
def read(write):
    def read(content, *mapping, lookup=None, **options):
        return Read(write(content), mapping, lookup and write(lookup, "lookup"), **options)

    return read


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

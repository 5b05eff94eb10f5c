import pytest

from graphmem.exchange.ingest.batch import read_files
from graphmem.exchange.ingest.formats.logs.columns import parse_mapping
from graphmem.exchange.ingest.formats.logs.lookup import read_lookup
from graphmem.exchange.ingest.formats.logs.reader import Options


class Read:
    """What the readers make of some bytes, before any store sees it."""

    def __init__(self, path, mapping=(), lookup=None, **options):
        options = Options(parse_mapping(mapping), lookup=lookup and read_lookup(lookup), **options)
        with read_files([path], options) as batch:
            self.observations = [row.observation for row in batch.spool.observations()]
            self.bad = [(row.line, row.cause) for row in batch.spool.rejected()]
            self.empty = batch.readings[0].empty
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

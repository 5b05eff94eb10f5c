"""What a program pickled with a release loads in every later one."""

import pickle
import subprocess
import sys

import pytest

from tests.promises.formats import FOLDER
from tests.promises.pickles import objects

KEPT = sorted((FOLDER / "pickled").glob("*.pickle"))


@pytest.mark.parametrize("path", KEPT, ids=lambda path: path.stem)
def test_kept_objects_load_as_the_types_of_today(path):
    loaded, fresh = pickle.loads(path.read_bytes()), objects(int(path.stem.removeprefix("format_")))
    assert {name: type(value) for name, value in loaded.items()} == {
        name: type(fresh[name]) for name in loaded
    }
    assert loaded["experience"] == fresh["experience"]
    assert [episode.id for episode in loaded["episodes"]] == [episode.id for episode in fresh["episodes"]]


def test_they_load_in_a_program_that_has_not_imported_graphmem():
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer)['experience'].action)"
    done = subprocess.run([sys.executable, "-c", program], input=KEPT[0].read_bytes(), capture_output=True)
    assert done.stdout.strip() == b"{'go': 'left'}", done.stderr

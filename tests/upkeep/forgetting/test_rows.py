"""A forgotten row of a log leaves no digest and stays away, and no other row is lost or doubled."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

import graphmem
from graphmem.cli import app
from graphmem.upkeep.forgetting import old_receipts
from tests.households import at
from tests.promises import since_format_2
from tests.promises.formats import FOLDER, RESENT, SPACE


@pytest.fixture
def home(tmp_path):
    with graphmem.open(tmp_path / "home.db") as mem:
        yield mem


@pytest.fixture
def ingest(tmp_path):
    def run(text, name="home.db"):
        (log := tmp_path / "log.csv").write_text(text)
        words = ["ingest", str(log), "--store", str(tmp_path / name), "--json"]
        return json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)["observed"]

    return run


def log(**readings):
    rows = (f"{at(n):%FT%T},{name},{value + n}\n" for n in range(5) for name, value in readings.items())
    return "time,sensor,value\n" + "".join(rows)


@pytest.mark.parametrize(
    ("text", "target"),
    [
        (lambda secret: log(Safe=secret, Loft=20), {"entity": "Safe"}),
        (lambda secret: f"time,Temperature,Power\n{at(0):%FT%T},20,{secret}\n", {"entity": "Power"}),
        (lambda secret: f"time,text\n{at(0):%FT%T},Code {secret}\n{at(0):%FT%T},Tea\n", {"text": "code"}),
    ],
    ids=["readings", "a wide row", "notes"],
)
def test_what_is_left_is_the_same_whatever_was_forgotten(tmp_path, ingest, exported, text, target):
    left = []
    for secret in (4711, 1234):
        assert ingest(text(secret), f"{secret}.db")
        with graphmem.open(tmp_path / f"{secret}.db") as mem:
            mem.forget(**target)
            left.append([line for line in exported(mem)["records.jsonl"].splitlines() if b"receipt" in line])
        assert ingest(text(secret), f"{secret}.db") == 0
    assert left[0] == left[1]


def test_other_rows_of_the_same_moments_are_stored(home, ingest):
    ingest(log(Safe=4711, Loft=20))
    home.forget(entity="Safe")
    assert ingest(log(Safe=4711, Loft=20, Cellar=8)) == 5
    assert home.measure("Cellar")[0].count == 5


@pytest.mark.parametrize("at_once", [True, False])
def test_after_a_purge_only_the_forgotten_rows_can_be_loaded_again(home, ingest, at_once):
    ingest(log(Safe=4711, Loft=20))
    home.forget(entity="Safe", purge=at_once)
    home.forget(purge=True)
    assert ingest(log(Safe=1, Loft=20)) == 5
    assert [home.measure(name)[0].count for name in ("Safe", "Loft")] == [5, 5]


def test_a_purge_doubles_no_row_of_which_a_part_is_left(home, ingest):
    wide = f"time,Temperature,Power\n{at(0):%FT%T},20,4711\n"
    ingest(wide)
    home.forget(entity="Power", purge=True)
    assert ingest(wide) == 0


def test_a_row_that_format_2_took_stays_forgotten_and_the_others_count_once(tmp_path):
    store = shutil.copy(FOLDER / "format_2" / "store.sqlite", tmp_path)
    with graphmem.open(store, SPACE) as mem:
        mem.forget(before=at(25, days=40))
        since_format_2.ingest_log(store, SPACE)
        assert mem.measure("Washer")[0].count == since_format_2.LOG.count("Washer") - 3
        mem.forget(purge=True)
        since_format_2.ingest_log(store, SPACE)
        assert mem.measure("Washer")[0].count == since_format_2.LOG.count("Washer")


def test_an_upgrade_removes_the_digests_of_earlier_forgetting_even_if_it_is_interrupted(
    tmp_path, exported, monkeypatch
):
    store = shutil.copy(FOLDER / "format_2" / "store.sqlite", tmp_path)
    with closing(sqlite3.connect(store)) as db, db:
        for name in ("code", "pin"):
            body = json.dumps({"kind": "receipt", "id": name, "digest": "4711abcd"}).encode()
            db.execute("INSERT INTO records SELECT space, 'receipt', ?, ? FROM spaces", (name, body))
        block = db.execute("SELECT body FROM blobs WHERE kind = 'row_receipts'").fetchone()[0]
    with monkeypatch.context() as patch:
        patch.setattr(old_receipts, "_upgraded_hours", lambda draft: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            graphmem.open(store, SPACE)
    with graphmem.open(store, SPACE) as mem:
        assert b"4711abcd" not in exported(mem)["records.jsonl"]
        assert mem.remember("The code is 4711", id="code") is None
        assert mem.observe(**RESENT).duplicate
    with closing(sqlite3.connect(store)) as db:
        assert db.execute("SELECT count(*) FROM upgrading").fetchone() == (0,)
        assert (block,) in db.execute("SELECT body FROM blobs")

"""What a kept space holds from format 2 on: readings, poses, keys, guesses, documents and saved indexes."""

from pathlib import Path
from tempfile import TemporaryDirectory

from typer.testing import CliRunner

from graphmem.cli import app
from tests.households import at

LOG = "time,sensor,value\n" + "".join(
    f"{at(10 * n, days=40):%FT%T},Washer,{n % 4 * 200}\n" for n in range(30)
)
MANUAL = "# Boiler\n\nBleed it with the brass key.\n\n## Pressure\n\nKeep it at 1.5 bar."


def ingest_log(store, space, text=LOG):
    with TemporaryDirectory() as folder:
        (log := Path(folder, "washer.csv")).write_text(text)
        words = ["ingest", str(log), "--store", str(store), "--space", space]
        assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0


def fill(mem, store):
    """`mem` has the extractor `Spelt`."""
    freezer = [-18, -17, "unavailable", -18, -19, -18, -16, -18] * 2
    mem.observe_many(
        {"time": at(10 * n, days=-9), "stream": "cellar", "entities": [{"label": "Freezer", "state": state}]}
        for n, state in enumerate(freezer)
    )
    mem.freeze("cellar")
    mem.maintain(thin_after_days=1, now=at(days=-5))
    ingest_log(store, mem.name)
    mem.define_state("Washer", "running", above=10)

    for minute, chairs in enumerate([([4, 0], [4, 1]), ([4, 0], [5, -1])]):
        seen = [{"category": "chair", "position": position} for position in chairs]
        mem.observe_many(
            {"time": at(5 * minute, n, days=41), "stream": "rover", "pose": [n / 4, 0, 0], "entities": seen}
            | {"view": {"range": 6, "fov": 2}}
            for n in range(8)
        )
    mem.places.define("Office", polygon=[[3, -2], [6, -2], [6, 2], [3, 2]])

    for day, town in ((42, "Munich"), (43, "Berlin")):
        mem.observe(id=town, time=at(days=day), stream="chat", actor="Bo", text=f"I lives_in {town}.")
        mem.remember(f"The parcel is in {town}", key="parcel", time=at(days=day))
    mem.remember_document(MANUAL, name="manual/boiler.md")


def contents(mem):
    return {
        "freezer": mem.measure("Freezer", every="hour"),
        "washer": mem.spans("Washer", state="running"),
        "instances": mem.instances("chair"),
        "moves": mem.changes(since=at(1, days=41)),
        "places": mem.places.list_all(),
        "route": mem.route([0, 0], [1.75, 0]),
        "parcel": mem.notes.list_all(key="parcel", history=True),
    }


def assert_usable(mem):
    """Last, since it changes what `contents` gives."""
    assert mem.remember_document(MANUAL, name="manual/boiler.md").added == 0
    mem.forget(note="Berlin")
    assert [fact.object for fact in mem.facts.match("Bo", "lives_in")] == ["Munich"]
    mem.remember("The parcel has come", key="parcel")
    assert [note.text for note in mem.recall("parcel").notes[:1]] == ["The parcel has come"]
    seen = [{"category": "chair", "position": [4, 0]}]
    mem.observe_many({"time": at(20, n, days=41), "stream": "rover", "entities": seen} for n in range(4))
    assert len(mem.instances("chair")) == 2
    shifted = [{"time": at(minute, n, days=41), "pose": [n / 4, 3, 0]} for minute in (0, 5) for n in range(8)]
    mem.correct_poses(shifted, "rover")
    assert [5, 2] in [change.position for change in mem.changes() if change.kind == "moved"]

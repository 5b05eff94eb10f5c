"""One of each public type that a program may have pickled, as in a replay buffer or a cache.

Each file in `pickled` was written by the release of that format:

    python -m tests.promises.pickles
"""

import pickle
import shutil
import tempfile
from pathlib import Path

import graphmem
from tests.promises import since_format_2
from tests.promises.formats import FOLDER, FORMAT, SPACE


def objects(version):
    with (
        tempfile.TemporaryDirectory() as folder,
        graphmem.open(shutil.copy(FOLDER / f"format_{version}" / "store.sqlite", folder), SPACE) as mem,
    ):
        return {
            "experience": graphmem.Experience(1, 3, {"x": 1}, {"go": "left"}, {"x": 2}, 0.5, id="kept"),
            "experiences": mem.experiences.load_experiences(1),
            "samples": mem.experiences.sample(1, 1, rng=0),
            "episodes": mem.episodes.list_all(),
            "frame": mem.frame(),
            "notes": mem.notes.list_all(),
            "facts": mem.facts.match(history=True),
            "bindings": mem.facts.query(("Ana", "born", "?year")),
            "node": mem.graph.get_node("n1"),
            "edge": mem.graph.get_edge("e1"),
            "lessons": mem.lessons(),
            "context": mem.context("keys"),
            "recollection": mem.recall("keys"),
            "whereabouts": mem.where("Box"),
            "prediction": mem.predict(),
            "stats": mem.stats(),
            "checked": mem.check(),
            "settings": graphmem.Settings(step_limit=7),
            "belief": graphmem.Belief(graphmem.EntityId(1), "says", graphmem.Literal("hi")),
            "score": graphmem.memory_score(0.5, 0.5),
            "error": graphmem.NotFound("nothing"),
        } | (_since_format_2(mem) if version >= 2 else {})


def _since_format_2(mem):
    watcher = mem.watch("growth", timeout=0)
    return {
        **{name: found[0] for name, found in since_format_2.contents(mem).items() if name != "route"},
        "route": mem.route([0, 0], [1, 0]),
        "answer": mem.ask("How long was the washer running?"),
        "query": graphmem.Query(want="count", events=["brew"]),
        "document": mem.remember_document("Text", name="new.md"),
        "notification": next(watcher),
    }


if __name__ == "__main__":
    with Path(FOLDER, "pickled", f"format_{FORMAT}.pickle").open("xb") as file:
        pickle.dump(objects(FORMAT), file)

"""Recall by text, and the peers' searches of the same texts and vectors."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import Any
from zlib import crc32

import numpy as np

from benchmarks.speed import workload
from benchmarks.speed.measuring import CALLS, WARM_UP, Figures, Stopwatch, peak_megabytes, timing, values
from benchmarks.speed.sites import Site

# Each peer's script, and what its environment holds.
PEERS = {
    "Graphiti": ("with_graphiti", ["graphiti-core==0.31.2", "httpx"]),
    "neo4j-agent-memory": ("with_agent_memory", ["neo4j-agent-memory==0.8.0"]),
    "mem0": ("with_mem0", ["mem0ai==2.2.1"]),
}
_EMPTY_SERVER = "MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 500 ROWS"


def write_corpus(folder: Path, size: int) -> Figures:
    """Notes, questions and their MiniLM vectors, unless `folder` has them. Times embedding a question."""
    from graphmem.embedders.minilm import MiniLM

    notes = list(islice(workload.notes(), size))
    texts = [note["text"] for note in notes]
    questions = workload.questions(texts, WARM_UP + CALLS)
    model, watch, file = MiniLM(), Stopwatch(), folder / "corpus.json"
    corpus = json.dumps({"notes": notes, "questions": questions})
    if not file.exists() or file.read_text() != corpus:
        vectors = model.embed(texts + questions)
        (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).tofile(folder / "vectors.f32")
        file.write_text(corpus)
    for question in questions:
        with watch("embedding a question"):
            model.embed([question])
    return watch.figures()


class Lookup:
    """An embedder that looks up the corpus's vectors. A text from outside it borrows one of them."""

    name = "lookup"

    def __init__(self, folder: Path) -> None:
        corpus = json.loads((folder / "corpus.json").read_text())
        self.questions: list[str] = corpus["questions"]
        texts = [note["text"] for note in corpus["notes"]] + self.questions
        self._rows = {text: row for row, text in enumerate(texts)}
        self._vectors = np.fromfile(folder / "vectors.f32", np.float32).reshape(len(texts), -1)

    def embed(self, texts: Sequence[str]) -> Any:
        return self._vectors[[self._rows.get(t, crc32(t.encode()) % len(self._vectors)) for t in texts]]


def text_recall(site: Site, folder: Path, size: int, with_vectors: bool) -> Figures:
    lookup, coming, watch = Lookup(folder), workload.notes(), Stopwatch()
    site.empty()
    with site.open(embedder=lookup if with_vectors else None) as mem:
        start = perf_counter()
        mem.remember_many(islice(coming, size))
        rate = size / (perf_counter() - start)
        start = perf_counter()
        mem.recall(lookup.questions[0])
        once = {"load, notes a second": rate, "first recall, seconds": perf_counter() - start}
        for question, note in zip(lookup.questions, coming, strict=False):
            with watch("remember"):
                mem.remember(**note)
            with watch("recall"):
                found = mem.recall(question).notes
            assert found, "an empty answer would be timed as a fast one"
    figures = watch.figures() | values(once | {"peak MB": peak_megabytes()})
    site.empty()
    return figures


def peer(name: str, folder: Path, site: Site) -> Figures:
    """A peer on Neo4j gets the whole server, emptied, so `site` must be on one that this run started."""
    script, requirements = PEERS[name]
    python = _environment(folder / "environments" / script, requirements)
    server = {}
    if site.auth:
        with site.driver() as driver, driver.session(database="neo4j") as session:
            session.run(_EMPTY_SERVER).consume()
        server = {"NEO4J_URI": site.store, "NEO4J_USERNAME": site.auth[0], "NEO4J_PASSWORD": site.auth[1]}
    # Nothing else of ours reaches a peer: no key, and no setting that names a hosted service.
    inherited = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    run = subprocess.run(
        [python, Path(__file__).with_name("peers") / f"{script}.py", folder],
        env=inherited | server,
        cwd=folder,
        capture_output=True,
        text=True,
    )
    if run.returncode:
        raise RuntimeError(f"{name} failed:\n{run.stderr[-3000:]}")
    return {name: timing(json.loads(run.stdout.splitlines()[-1])[WARM_UP:])}


def _environment(folder: Path, requirements: list[str]) -> Path:
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run(
        [python, "-m", "pip", "install", "-q", "--disable-pip-version-check", *requirements], check=True
    )
    return python

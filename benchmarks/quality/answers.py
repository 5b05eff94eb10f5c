"""Print the ids, scores and paths of every answer that the quality benchmark scores, one to a line.

A change that should alter no answer gives the same output before and after:

    python -m benchmarks.quality.answers DATA > before.jsonl
"""

import argparse
import json
from itertools import product
from pathlib import Path
from typing import Any, cast

from pydantic_core import to_jsonable_python

import graphmem
from benchmarks.quality import homes, texts
from benchmarks.quality.data import scratch_memory, text_sets

# Stands for the present, so that the output doesn't depend on the day of the run.
NOW = "2026-01-01T12:00Z"


class Printing:
    """A memory that prints what it recalls and predicts."""

    def __init__(self, mem: graphmem.Memory) -> None:
        self._mem = mem

    def __getattr__(self, name: str) -> Any:
        return getattr(self._mem, name)

    def recall(self, *cue: Any, **query: Any) -> Any:
        found = self._mem.recall(*cue, **query)
        _print({"scores": found.scores, "why": found.why})
        return found

    def predict(self) -> Any:
        return _print(self._mem.predict())

    def where(self, entity: str, **query: Any) -> Any:
        return _print(self._mem.where(entity, **query))


def _print(answer: Any) -> Any:
    print(json.dumps(to_jsonable_python(answer)))
    return answer


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality.answers", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that docs/quality.md describes")
    parser.add_argument("--minilm", action="store_true", help="also with an embedder")
    args = parser.parse_args()
    for measure, kinds in homes.MEASURES.values():
        for folder in (folder for kind in kinds for folder in sorted(args.data.glob(f"{kind}/*"))):
            with scratch_memory(":memory:") as mem:
                _print(measure(folder, cast(graphmem.Memory, Printing(mem))))
    collections = [collection for group in text_sets(args.data).values() for collection in group]
    embedders = [None, texts.RememberingMiniLM()] if args.minilm else [None]
    for collection, embedder in product(collections, embedders):
        with scratch_memory(":memory:", embedder=embedder) as mem:
            write = mem.observe_many if collection.is_dialogue else mem.remember_many
            write({"time": NOW} | text for text in collection.texts)
            for asked in collection.questions:
                Printing(mem).recall(asked["question"], collection.k, now=NOW)


if __name__ == "__main__":
    main()

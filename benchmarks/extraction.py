"""What the spaCy extractor adds to a write, and how many steps of `why` are edges with and without it.

python -m benchmarks.extraction DATA [--store bolt://…]
"""

import argparse
import json
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

import spacy

from benchmarks.quality.data import read, scratch_memory
from graphmem import EdgeType
from graphmem.extractors.english.extractor import MODEL, SpacyExtractor

ROUNDS = 3
QUESTIONS = 100


def seconds(call, *arguments):
    began = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - began


def write_cost(store, turns, extractor):
    nlp, texts = spacy.load(MODEL), [turn["text"] for turn in turns]

    def write(**options):
        with scratch_memory(store, **options) as mem:
            return seconds(mem.observe_many, turns)

    rounds = [
        (seconds(lambda: list(nlp.pipe(texts, batch_size=32))), write(), write(extractor=extractor))
        for _ in range(ROUNDS)
    ]
    pipe, plain, extracting = map(median, zip(*rounds, strict=True))
    return {
        "turns": len(turns),
        "spaCy's pipe, s": round(pipe, 2),
        "observe_many, s": round(plain, 2),
        "with the extractor, s": round(extracting, 2),
        "ratio (at most 1.5)": round(median(both / (parse + bare) for parse, bare, both in rounds), 2),
    }


def steps_without_an_edge(mem, questions):
    """A step from one note straight to another by `MENTIONS` is a shared name, which is no edge."""
    notes = {note.id for note in mem.notes.list_all()}
    steps = [
        notes.issuperset(pair)
        for asked in questions[:QUESTIONS]
        for path in mem.recall(asked["question"]).why.values()
        for kind, pair in zip(path.edge_types, pairwise(path.node_ids), strict=True)
        if kind == EdgeType.MENTIONS
    ]
    return f"{sum(steps)} of {len(steps)}"


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.extraction", description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that docs/quality.md describes")
    parser.add_argument("--store")
    args = parser.parse_args()
    talk, passages = min(args.data.glob("dialogue/*")), max(args.data.glob("passages/*"))
    turns, extractor = read(talk / "observations.jsonl"), SpacyExtractor()
    with tempfile.TemporaryDirectory() as folder:
        store = args.store or f"{folder}/bench.db"
        figures = write_cost(store, turns, extractor)
        for name, chosen in (("without", None), ("with", extractor)):
            with scratch_memory(store, extractor=chosen) as mem:
                mem.remember_many(read(passages / "notes.jsonl"))
                found = steps_without_an_edge(mem, read(passages / "questions.jsonl"))
            figures[f"mentions steps that are no edge, {name} it"] = found
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()

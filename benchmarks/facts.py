"""Soft retrieval's recall of misspelt names, and the speed of hard, soft and hybrid retrieval.

    python -m benchmarks.facts FOLDER [STORE]

FOLDER holds codex_s.tsv and countries.jsonl. STORE is a temporary file unless it is given.
"""

import json
import random
import string
import sys
import time
from pathlib import Path

import graphmem
from benchmarks.replay import CLOCKS, mean_ms, scratch_space

K = 10
QUERIES = 1_000
TIMED_QUERIES = 200


def codex(folder: Path) -> list[tuple]:
    return [tuple(line.split("\t")) for line in (folder / "codex_s.tsv").read_text().splitlines()]


def countries(folder: Path) -> list[tuple]:
    triples = []
    for row in map(json.loads, (folder / "countries.jsonl").read_text(encoding="utf-8").splitlines()):
        triples += [(row["name"], "region", row["region"]), (row["name"], "area", row["area"])]
        triples += [(row["name"], key, value) for key in ("capital", "borders") for value in row[key]]
    return triples


def misspelt(name: str, chance: random.Random) -> str:
    """One character dropped, added, replaced, or swapped with the next."""
    at, letter = chance.randrange(len(name)), chance.choice(string.ascii_lowercase)
    head, tail = name[:at], name[at + 1 :]
    edits = [
        head + tail,
        head + letter + name[at:],
        head + letter + tail,
        head + tail[:1] + name[at] + tail[1:],
    ]
    return chance.choice(edits)


def recall_at_k(mem: graphmem.Memory, triples: list[tuple], typos: int) -> float:
    """The share of the matches of (subject, relation, ?) that the misspelt pattern ranks in its top K.

    At most K count as relevant. A misspelling that is some entity's name is drawn again.
    """
    chance, shares = random.Random(0), []
    while len(shares) < QUERIES:
        subject, relation, _ = chance.choice(triples)
        name = subject
        for _ in range(typos):
            name = misspelt(name, chance)
        if not mem.entities.find(name):
            relevant = {fact.id for fact in mem.facts.match(subject, relation)}
            found = {fact.id for fact in mem.facts.similar((name, relation, "?x"), K)}
            shares.append(len(found & relevant) / min(K, len(relevant)))
    return sum(shares) / len(shares)


def speeds(mem: graphmem.Memory, triples: list[tuple]) -> dict[str, list[float]]:
    facts, asked = mem.facts, random.Random(0).sample(triples, TIMED_QUERIES)
    modes = {
        "hard, match": lambda s, r, o: facts.match(s, r, "?x"),
        "hard, join of two": lambda s, r, o: facts.query((s, r, "?x"), ("?x", "?r", "?y")),
        "soft, similar": lambda s, r, o: facts.similar((s, r, "?x"), K),
        "soft, attend": lambda s, r, o: facts.attend((s, r, "?x")),
        "hybrid": lambda s, r, o: facts.attend(o, where=(s, "?r", "?x")),
    }
    return {name: [mean_ms(mode, asked, clock) for clock in CLOCKS.values()] for name, mode in modes.items()}


def main(folder: str, store: str | None = None) -> None:
    wikidata, named = codex(Path(folder)), countries(Path(folder))
    with scratch_space(store) as mem:
        start = time.perf_counter()
        mem.facts.add_many(wikidata + named)
        print(f"{len(wikidata + named):,} facts loaded in {time.perf_counter() - start:.1f} s")
        for name, (elapsed, cpu) in speeds(mem, wikidata).items():
            print(f"{name}: {elapsed:.2f} ms, {cpu:.2f} ms of this process's CPU")
        for name, triples, typos in [
            ("countries", named, 1),
            ("countries", named, 2),
            ("codes", wikidata, 1),
        ]:
            print(f"recall@{K}, {name}, {typos} typos: {recall_at_k(mem, triples, typos):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Print the tables of docs/quality.md from a folder of labelled data."""

import argparse
import json
from collections import defaultdict
from itertools import product
from pathlib import Path

from benchmarks.quality import homes, texts
from benchmarks.quality.ablation import ablate
from benchmarks.quality.data import scratch_memory, text_sets
from benchmarks.quality.questions import question_table

Table = dict[str, dict[str, float]]
UNRELATED = 20
WITHOUT_WALKS = "graphmem, no neighbouring turns or links between notes"


def home_table(data: Path, store: str, wanted: list[str]) -> Table:
    table = {}
    for name in filter(homes.MEASURES.__contains__, wanted):
        measure, kinds = homes.MEASURES[name]
        for folder in (folder for kind in kinds for folder in sorted(data.glob(f"{kind}/*"))):
            with scratch_memory(store) as mem:
                rule, ours = measure(folder, mem)
            table[f"{name}/{folder.name}"] = {"simple rule": rule, "graphmem": ours}
    return table


def text_tables(
    data: Path, store: str, wanted: list[str], minilm: bool, held_out: bool = False
) -> dict[str, Table]:
    scores: Table = defaultdict(dict)
    changes: Table = defaultdict(dict)
    embedders = [None, texts.RememberingMiniLM()] if minilm else [None]
    for (name, collections), embedder in product(text_sets(data, held_out).items(), embedders):
        column = f"{name} + minilm" if embedder else name
        if name.partition("/")[0] in wanted:
            scores["BM25"][name] = texts.bm25(collections)
            scores["tuned, no graph"][column] = texts.no_graph(collections, embedder)
            scores[WITHOUT_WALKS][column] = texts.recalled(collections, store, embedder, hops=0)
            scores["graphmem"][column] = texts.recalled(collections, store, embedder)
        for row, change in ablate(collections, embedder).items() if "ablation" in wanted else ():
            changes[f"without {row}"][column] = change
    return {"text": scores, "ablation": changes}


def context_table(data: Path, store: str, held_out: bool) -> Table:
    """The questions on the first sample of passages serve as unrelated ones."""
    sets = text_sets(data, held_out)
    trivia = next((one[0].questions for name, one in sets.items() if name.startswith("passages")), [])
    unrelated = [asked["question"] for asked in trivia[:UNRELATED]]
    return {
        name: texts.in_context(one, store, unrelated)
        for name, one in sets.items()
        if name.startswith("chats")
    }


def markdown(table: Table) -> str:
    columns = list(max(table.values(), key=len))
    lines = [["", *columns], ["---"] * (1 + len(columns))]
    lines += [[name, *(f"{row[c]:.3f}" if c in row else "" for c in columns)] for name, row in table.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    measures = [*homes.MEASURES, "dialogue", "chats", "passages", "context", "questions", "ablation"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that docs/quality.md describes")
    parser.add_argument("--only", nargs="+", choices=measures, default=measures)
    parser.add_argument("--store", default=":memory:")
    parser.add_argument(
        "--no-minilm", action="store_true", help="leave out the runs that need the embed extra"
    )
    parser.add_argument(
        "--held-out", action="store_true", help="only the half of each text set that is set aside"
    )
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    tables = {"homes": home_table(args.data, args.store, args.only)}
    tables |= text_tables(args.data, args.store, args.only, not args.no_minilm, args.held_out)
    tables["context"] = context_table(args.data, args.store, args.held_out) if "context" in args.only else {}
    tables["questions"] = question_table(args.data, args.store) if "questions" in args.only else {}
    if not any(tables.values()):
        parser.error(f"{args.data} holds no data for these measures; docs/quality.md gives the layout")
    print(
        json.dumps(tables, indent=1)
        if args.json
        else "\n\n".join(map(markdown, filter(None, tables.values())))
    )


if __name__ == "__main__":
    main()

"""Print the tables of docs/quality.md from a folder of labelled data."""

import argparse
import json
from collections import defaultdict
from pathlib import Path

from benchmarks.quality import homes, texts
from benchmarks.quality.data import scratch_memory, text_sets

Table = dict[str, dict[str, float]]


def home_table(data: Path, store: str, wanted: list[str]) -> Table:
    table = {}
    for name in filter(homes.MEASURES.__contains__, wanted):
        measure, kinds = homes.MEASURES[name]
        for folder in (folder for kind in kinds for folder in sorted(data.glob(f"{kind}/*"))):
            with scratch_memory(store) as mem:
                rule, ours = measure(folder, mem)
            table[f"{name}/{folder.name}"] = {"simple rule": rule, "graphmem": ours}
    return table


def text_table(data: Path, store: str, wanted: list[str], minilm: bool, ablate: bool) -> Table:
    table: Table = defaultdict(dict)
    for name, collections in text_sets(data).items():
        if name.partition("/")[0] not in wanted:
            continue
        table["BM25"][name] = texts.bm25(collections)
        for embedder in [None, texts.RememberingMiniLM()] if minilm else [None]:
            column = f"{name} + minilm" if embedder else name
            table["tuned, no graph"][column] = texts.no_graph(collections, embedder)
            for row, score in texts.ours(collections, store, embedder, ablate).items():
                table[row][column] = score
    return table


def markdown(table: Table) -> str:
    columns = sorted({column for row in table.values() for column in row})
    lines = [["", *columns], ["---"] * (1 + len(columns))]
    lines += [[name, *(f"{row[c]:.3f}" if c in row else "" for c in columns)] for name, row in table.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    measures = [*homes.MEASURES, "dialogue", "passages"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that docs/quality.md describes")
    parser.add_argument("--only", nargs="+", choices=measures, default=measures)
    parser.add_argument("--store", default=":memory:")
    parser.add_argument(
        "--no-minilm", action="store_true", help="leave out the runs that need the embed extra"
    )
    parser.add_argument("--ablate", action="store_true", help="also score text without each ingredient")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if args.ablate and args.store.startswith("http"):
        parser.error("--ablate changes the ranker in this process, so it needs a store other than a server")
    tables = {
        "homes": home_table(args.data, args.store, args.only),
        "text": text_table(args.data, args.store, args.only, not args.no_minilm, args.ablate),
    }
    if not any(tables.values()):
        parser.error(f"{args.data} holds no data for these measures; docs/quality.md gives the layout")
    print(
        json.dumps(tables, indent=1)
        if args.json
        else "\n\n".join(map(markdown, filter(None, tables.values())))
    )


if __name__ == "__main__":
    main()

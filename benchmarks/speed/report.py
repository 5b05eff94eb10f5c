"""The figures as Markdown tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from benchmarks.speed.measuring import Figures
from benchmarks.speed.targets import ENGINES, LARGE, MEDIUM, TARGETS, Target

PEERS_LABEL = "¹ Retrieval only; their LLM extraction bypassed."
HEADLINES = {
    "`recall`, among 100,000 episodes": f"{{}}/{LARGE}/recall",
    "`recall` by text, among 10,000 notes, embedding apart": f"notes/{{}}/{MEDIUM}/recall",
    "`where`": f"{{}}/{LARGE}/where",
    "`predict`": f"{{}}/{LARGE}/predict",
    "`observe`": f"{{}}/{LARGE}/observe",
    "`observe_many` into a new space, µs an episode": "{}/writes/observe_many, µs an episode",
    "`remember`, among 10,000 notes": f"notes/{{}}/{MEDIUM}/remember",
    "Opening a space, and its first `recall`": f"{{}}/{LARGE}/first recall",
    "Peak memory while answering, MB": f"{{}}/{LARGE}/calls, peak MB",
}

Column = tuple[str, ...]


def report(figures: Figures) -> str:
    sections = [
        "Times are in milliseconds unless a row says otherwise, and a pair is p50 / p95. "
        "A space holds 100,000 episodes\nunless a row or column says otherwise.",
        _headlines(figures),
        *_targets(figures),
        *_details(figures),
    ]
    return "\n\n".join(filter(None, sections))


def _headlines(figures: Figures) -> str:
    engines = [engine for engine in ENGINES if any(engine in path.split("/") for path in figures)]
    rows = [
        [what, *(_cell(figures.get(path.format(engine))) for engine in engines)]
        for what, path in HEADLINES.items()
    ]
    return _table(["", *map(_heading, engines)], [row for row in rows if any(row[1:])])


def _targets(figures: Figures) -> Iterator[str]:
    groups: defaultdict[str, list[list[str]]] = defaultdict(list)
    for target in TARGETS:
        if row := _target_row(target, figures):
            # Without a baseline, the result is graphmem's own figure.
            groups[_kind(target)].append(row if target.against else [*row[:2], *row[-2:]])
    for kind, rows in groups.items():
        compared = ["Against", "Its figure", "Result"] if len(rows[0]) > 4 else []
        yield f"### {kind}"
        yield _table(["What", "graphmem", *compared, "Target", "Met"], rows)
        if any("¹" in row[2] for row in rows):
            yield PEERS_LABEL


def _kind(target: Target) -> str:
    if not target.against:
        return "Targets for memory and accuracy"
    if target.rule == "faster":
        return "Targets beside other systems"
    if target.baseline.startswith(("its", "one frame")):
        return "Targets for growth"
    return "Targets for overhead"


def _target_row(target: Target, figures: Figures) -> list[str] | None:
    if (measured := target.measured(figures)) is None:
        return None
    ours, theirs, result = measured
    unit = "" if theirs is None else "× faster" if target.rule == "faster" else "×"
    bound = f"{'≤' if target.rule == 'at most' else '≥'} {target.bound:,g}{unit}"
    verdict = "yes" if target.holds(result) else "**no**"
    return [
        target.what,
        _number(ours),
        target.baseline,
        _number(theirs),
        _number(result) + unit,
        bound,
        verdict,
    ]


def _details(figures: Figures) -> Iterator[str]:
    """Every figure, in tables whose rows were measured on much the same stores and sizes."""
    split = [(tuple(path.split("/")[:-1]), path.split("/")[-1], figure) for path, figure in figures.items()]
    sized = {name for column, name, _ in split if column[0] in ENGINES and _size(column) not in (None, LARGE)}
    tables: defaultdict[str, dict[str, dict[Column, str]]] = defaultdict(dict)
    for column, name, figure in sorted(split, key=lambda each: _order(each[0][:1])):
        title, heading = _place(column, name in sized)
        tables[title].setdefault(name, {})[heading] = _cell(figure)
    for title, cells in tables.items():
        columns = sorted({column for row in cells.values() for column in row}, key=_order)
        rows = [[name, *(row.get(column, "") for column in columns)] for name, row in cells.items()]
        yield f"### {title}"
        yield _table(["", *(" ".join(map(_heading, column)) for column in columns)], rows)


def _size(column: Column) -> int | None:
    return int(column[-1]) if column[-1].isdigit() else None


def _place(column: Column, at_several_sizes: bool) -> tuple[str, Column]:
    """The title of a figure's table, and the heading of its column there."""
    if column[0] not in ENGINES:
        return ("Notes", column[1:]) if column[1:] else ("Embedding, and a server with many spaces", ("",))
    if _size(column) is None:
        return "Writes into a new space", column[:1]
    if at_several_sizes:
        return f"{ENGINES[column[0]]}, by number of episodes", column[1:]
    return "Other figures at 100,000 episodes", column[:1]


def _cell(figure: dict[str, float] | None) -> str:
    if figure is None:
        return ""
    return " / ".join(map(_number, [figure["p50"], figure["p95"]] if "p50" in figure else [figure["value"]]))


def _order(column: Column) -> list[tuple[bool, str]]:
    return [(word != "sqlite", word.zfill(12)) for word in column]


def _heading(word: str) -> str:
    return f"{int(word):,}" if word.isdigit() else ENGINES.get(word, word)


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _table(head: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows)]
    return "\n".join(lines) if lines[2:] else ""

"""The figures as Markdown tables."""

from collections import defaultdict
from collections.abc import Iterable

from benchmarks.speed.measuring import Figures
from benchmarks.speed.targets import ENGINES, TARGETS, Target

PEERS_LABEL = "¹ Retrieval only; their LLM extraction bypassed."


def report(figures: Figures) -> str:
    rows = [row for target in TARGETS if (row := _target_row(target, figures))]
    sections = [
        "Times are in milliseconds unless a row says otherwise.",
        _table(["What", "graphmem", "Against", "Its figure", "Result", "Target", "Met"], rows),
        PEERS_LABEL,
        "A pair is p50 / p95.",
        *(_by_column(figures, prefix) for prefix in ([*ENGINES], ["notes"], ["server"])),
    ]
    return "\n\n".join(filter(None, sections))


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


def _by_column(figures: Figures, prefixes: list[str]) -> str:
    """A row for each kind of figure, and a column for each store and size."""
    cells: defaultdict[str, dict[tuple[str, ...], str]] = defaultdict(dict)
    for path, figure in figures.items():
        *column, name = path.split("/")
        if column[0] in prefixes:
            numbers = [figure["p50"], figure["p95"]] if "p50" in figure else [figure["value"]]
            cells[name][tuple(column)] = " / ".join(map(_number, numbers))
    columns = sorted({column for row in cells.values() for column in row}, key=_order)
    rows = [[name, *(row.get(column, "") for column in columns)] for name, row in cells.items()]
    return _table(["", *(" ".join(map(_heading, column)) for column in columns)], rows)


def _order(column: tuple[str, ...]) -> list[tuple[bool, str]]:
    return [(word != "sqlite", word.zfill(12)) for word in column]


def _heading(word: str) -> str:
    return f"{int(word):,}" if word.isdigit() else ENGINES.get(word, word)


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _table(head: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows)]
    return "\n".join(lines) if lines[2:] else ""

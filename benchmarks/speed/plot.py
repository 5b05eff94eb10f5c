"""Latency against size."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, ScalarFormatter

from benchmarks.speed.measuring import Figures
from benchmarks.speed.targets import ENGINES

OURS = {"recall": "#0072b2", "observe": "#d55e00", "where": "#009e73", "predict": "#cc79a7"}
RIVALS = {"igraph PageRank": "#555555", "three hops in Cypher": "#555555"}


def plot(figures: Figures, file: Path) -> None:
    drawing = Figure(figsize=(10, 4), layout="constrained")
    panels = drawing.subplots(1, len(ENGINES), sharex=True, sharey=True)
    for axes, (engine, title) in zip(panels, ENGINES.items(), strict=True):
        for call, colour in (RIVALS | OURS).items():
            if points := _points(figures, engine, call):
                sizes, medians, slow = zip(*points, strict=True)
                axes.loglog(sizes, medians, "o--" if call in RIVALS else "o-", color=colour, label=call)
                axes.fill_between(sizes, medians, slow, color=colour, alpha=0.12, linewidth=0)
        axes.set(title=title, xlabel="episodes in the space")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(ScalarFormatter())
        axes.grid(alpha=0.25)
        axes.legend(frameon=False)
    panels[0].set_ylabel("milliseconds: p50, shaded up to p95")
    file.parent.mkdir(parents=True, exist_ok=True)
    drawing.savefig(file, dpi=110)


def _points(figures: Figures, engine: str, call: str) -> list[tuple[int, float, float]]:
    paths = ((path.split("/"), figure) for path, figure in figures.items())
    return sorted(
        (int(parts[1]), figure["p50"], figure["p95"])
        for parts, figure in paths
        if (parts[0], parts[-1]) == (engine, call) and parts[1].isdigit()
    )

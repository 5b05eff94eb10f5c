"""Sums up the findings of a lesson's runs, so that the lesson can be rebuilt when one is forgotten."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, Self, TypeVar

from pydantic import BaseModel, Field

from graphmem.core.advice import Advice
from graphmem.procedural.lessons.findings import STORED, Finding, Recovery

MAX_VARIANTS = 16
MAX_KEPT_FINGERPRINTS = 256
# A lesson starts at the first number, and each further run closes a share of the gap to the second.
FAILURE_IMPORTANCE = (0.6, 0.95)
CORRECTION_IMPORTANCE = (0.9, 0.99)
SUCCESS_IMPORTANCE = (0.35, 0.55)
GAP_CLOSED_PER_RUN = 0.15
T = TypeVar("T")


class Aggregate(BaseModel):
    model_config = STORED

    format: Literal[1] = 1
    first: Finding
    # The greatest importance of any one of its runs.
    start: float = 0.0
    runs: int = 0
    times: int = 0
    recovered: int = 0
    withheld: int = 0
    recoveries: list[tuple[Recovery, int]] = []
    paths: list[tuple[tuple[str, ...], int]] = []
    fingerprints: list[tuple[int, int]] = Field(default=[], alias="cues")
    advice: Advice | None = None

    @classmethod
    def of(cls, findings: list[Finding]) -> Self:
        aggregate = cls(first=findings[0].model_copy(update={"fingerprints": [], "advice": None}))
        for finding in findings:
            aggregate.add(finding)
        return aggregate

    def add(self, finding: Finding) -> None:
        self.start = max(self.start, finding.advice.importance if finding.advice else self._range[0])
        self.runs += 1
        self.times += finding.times
        self.recovered += bool(finding.recovery and finding.recovery.retried)
        self.withheld += finding.withholds
        self.recoveries = _counted(self.recoveries, [finding.recovery] if finding.recovery else [])
        self.paths = _counted(self.paths, [finding.path] if finding.path else [])
        self.fingerprints = _counted(self.fingerprints, finding.fingerprints, MAX_KEPT_FINGERPRINTS)
        if finding.advice and finding.advice.confidence >= (self.advice.confidence if self.advice else 0):
            self.advice = finding.advice

    @property
    def importance(self) -> float:
        ceiling = max(self.start, (FAILURE_IMPORTANCE if self.advice else self._range)[1])
        return round(ceiling - (ceiling - self.start) * (1 - GAP_CLOSED_PER_RUN) ** (self.runs - 1), 4)

    @property
    def _range(self) -> tuple[float, float]:
        if self.first.is_correction:
            return CORRECTION_IMPORTANCE
        return FAILURE_IMPORTANCE if self.first.kind == "failure" else SUCCESS_IMPORTANCE

    @property
    def confidence(self) -> float:
        """The share of runs that bear the strategy out, by Laplace's rule of succession."""
        if self.advice:
            return self.advice.confidence
        if self.first.is_correction:
            return 1.0
        support = self.recovered if self.first.kind == "failure" else self.paths[0][1]
        return round((support + 1) / (self.runs + 2), 4)

    @property
    def tags(self) -> list[str]:
        named = [
            self.first.tool,
            self.first.program,
            self.first.category,
            *(self.advice.tags if self.advice else []),
        ]
        return list(dict.fromkeys(tag for tag in named if tag)) or [self.first.kind]

    @property
    def reflection_text(self) -> str:
        tool, runs = self.first.tool, _several(self.runs, "run")
        if self.advice:
            return self.advice.reflection_text
        if self.first.kind == "success":
            return f"{runs} that ended with {tool} succeeded."
        subject = self.first.command or tool or "The run"
        if self.first.is_correction:
            return f"The user corrected a use of {subject} in {runs}."
        return f"{subject} failed {_several(self.times, 'time')} in {runs}: {self.first.problem}."

    @property
    def strategy_text(self) -> str:
        if self.advice:
            return self.advice.strategy_text
        if self.first.kind == "success":
            return f"What worked: {' → '.join(self.paths[0][0])}."
        if self.first.is_correction:
            return f"They said: “{self.first.problem}”"
        if self.withheld and not self.recoveries:
            return ""
        if not self.recoveries:
            return "Nothing that followed worked, so rule this out first rather than repeat the attempt."
        best, _ = max(self.recoveries, key=lambda pair: (bool(pair[0].steps), pair[0].retried, pair[1]))
        return _recovery_text(best)

    @property
    def text(self) -> str:
        return f"{self.reflection_text} {self.strategy_text}".rstrip()


def _recovery_text(recovery: Recovery) -> str:
    if recovery.steps:
        return f"What worked: {', then '.join(recovery.steps)}."
    called = ", ".join(recovery.called)
    if not recovery.retried:
        return f"No retry worked; what worked next: {called}."
    retry = (
        f"retry with different {', '.join(recovery.changed)}" if recovery.changed else "retry the same call"
    )
    return f"What worked: call {called}, then {retry}." if called else f"What worked: {retry}."


def _counted(counts: list[tuple[T, int]], new: Iterable[T], limit: int = MAX_VARIANTS) -> list[tuple[T, int]]:
    """Adds `new` to the counts and keeps the most frequent. Newcomers win ties, so a full list can change."""
    counter = Counter(new)
    counter.update(dict(counts))
    return counter.most_common(limit)


def _several(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"

"""The memory score: a weighted sum of relevance, importance and recency."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime

from graphmem.core.errors import InvalidInput
from graphmem.core.settings import ScoreWeights

Moment = datetime | str | float
_DEFAULTS = ScoreWeights()


@dataclass(frozen=True, slots=True)
class MemoryScore:
    """The three terms of `memory_score`, each from 0 to 1, and their weighted sum."""

    relevance_score: float
    importance_score: float
    recency_score: float
    final_score: float


def memory_score(
    similarity: float,
    importance: float,
    last_accessed_at: Moment | None = None,
    created_at: Moment | None = None,
    access_count: int = 0,
    now: Moment | None = None,
    *,
    settings: ScoreWeights = _DEFAULTS,
) -> MemoryScore:
    """Score a memory as 0.5·relevance + 0.3·importance + 0.2·recency, each from 0 to 1.

    Recency is exp(−d·hours since the last use), with d = 0.001 / (ln(1 + access_count) + 1). A time is a
    datetime, ISO 8601 text or Unix seconds, and is in UTC if it has no zone. A tick of your own clock counts
    as a second; give `now` as a tick too.

    Args:
        similarity: The relevance to the query. It is clipped to between 0 and 1.
        importance: The memory's importance, clipped likewise.
        last_accessed_at: When it was last used; by default `created_at`.
        created_at: When it was made. With neither time, recency is 1.
        access_count: How often it has been used, which slows its decay.
        now: The present; by default the clock.
        settings: Other weights and another decay rate, such as `mem.settings.lessons`.

    Returns:
        `relevance_score`, `importance_score`, `recency_score` and their weighted sum, `final_score`.

    Raises:
        InvalidInput: `similarity` or `importance` is NaN, `access_count` is negative, or a time's text is not
            ISO 8601.

    Example:
        >>> round(memory_score(0.85, 0.7, "2026-01-01", "2025-12-01", 10, "2026-01-08").final_score, 3)
        0.825
    """
    if math.isnan(similarity) or math.isnan(importance) or access_count < 0:
        raise InvalidInput("similarity and importance must be numbers, and access_count at least 0.")
    present = _seconds(datetime.now(UTC) if now is None else now)
    used = created_at if last_accessed_at is None else last_accessed_at
    hours = 0.0 if used is None else (present - _seconds(used)) / 3600
    relevance, importance = min(max(similarity, 0.0), 1.0), min(max(importance, 0.0), 1.0)
    recency = retention(hours, access_count, settings)
    final = (
        settings.relevance_weight * relevance
        + settings.importance_weight * importance
        + settings.recency_weight * recency
    )
    return MemoryScore(relevance, importance, recency, final)


def retention(hours: float, access_count: int, settings: ScoreWeights) -> float:
    """The share that is left after `hours` without use. A time in the future has lost nothing."""
    rate = settings.decay_rate / (settings.access_boost * math.log1p(access_count) + 1)
    return math.exp(-rate * max(hours, 0.0))


def _seconds(moment: Moment) -> float:
    if isinstance(moment, str):
        try:
            moment = datetime.fromisoformat(moment)
        except ValueError:
            raise InvalidInput(
                f"{moment!r} is not a time. Use ISO 8601, such as 2026-02-02T10:00Z."
            ) from None
    if isinstance(moment, datetime):
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return moment

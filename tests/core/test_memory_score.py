import math
from datetime import UTC, datetime, timedelta

import pytest

from graphmem.core.errors import InvalidInput
from graphmem.core.memory_score import memory_score
from graphmem.core.settings import ScoreWeights

NOW = datetime(2026, 2, 9, tzinfo=UTC)
WEEK_AGO = NOW - timedelta(days=7)


def test_the_score_is_the_weighted_sum_of_its_parts():
    score = memory_score(0.85, 0.7, WEEK_AGO, NOW - timedelta(days=90), 10, NOW)
    assert (score.relevance_score, score.importance_score) == (0.85, 0.7)
    assert score.recency_score == pytest.approx(math.exp(-0.001 / (math.log(11) + 1) * 168))
    assert round(score.final_score, 3) == 0.825


def test_an_unused_memory_ages_from_its_creation_and_a_future_one_not_at_all():
    assert memory_score(0, 0, None, WEEK_AGO, 0, NOW).recency_score == pytest.approx(math.exp(-0.168))
    assert memory_score(0, 0, None, NOW, 0, WEEK_AGO).recency_score == 1


def test_times_may_be_naive_text_or_seconds():
    assert memory_score(1, 1, "2026-02-02", None, 0, NOW.timestamp()) == memory_score(
        1, 1, WEEK_AGO, None, 0, NOW
    )


def test_weights_rate_and_boost_are_settings():
    settings = ScoreWeights(
        relevance_weight=0, importance_weight=0, recency_weight=1, decay_rate=0.01, access_boost=0
    )
    score = memory_score(1, 1, WEEK_AGO, None, 500, NOW, settings=settings)
    assert score.final_score == pytest.approx(math.exp(-1.68))


@pytest.mark.parametrize("arguments", [(math.nan, 1), (1, 1, "soon"), (1, 1, None, None, -1)])
def test_nonsense_is_refused(arguments):
    with pytest.raises(InvalidInput):
        memory_score(*arguments)

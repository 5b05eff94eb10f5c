import pytest

import graphmem
from graphmem import Settings


def test_keywords_come_before_the_environment_also_within_a_group(monkeypatch):
    monkeypatch.setenv("GRAPHMEM_STEP_LIMIT", "7")
    monkeypatch.setenv("graphmem_late_seconds", "5")
    monkeypatch.setenv("GRAPHMEM_LESSONS", '{"max_lessons": 2, "mode": "off"}')
    monkeypatch.setenv("GRAPHMEM_LESSONS__MODE", "lite")
    monkeypatch.setenv("GRAPHMEM_LESSONS__SUMMARIES", "false")
    settings = Settings(step_limit=9, lessons={"max_lessons": 4})
    assert settings.model_dump(exclude_unset=True) == {
        "step_limit": 9,
        "late_seconds": 5,
        "lessons": {"max_lessons": 4, "mode": "lite", "summaries": False},
    }


@pytest.mark.parametrize("name", ["STEP_LIMIT", "LESSONS", "LESSONS__MODE", "LESSONS__NO_SUCH"])
def test_a_bad_variable_is_refused(monkeypatch, name):
    monkeypatch.setenv(f"GRAPHMEM_{name}", "many")
    with pytest.raises(graphmem.InvalidInput, match="bad setting"):
        graphmem.open(":memory:")

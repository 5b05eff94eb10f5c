"""The quality benchmark, on data small enough to score by eye and on the public data."""

import json

import pytest

from benchmarks.quality import texts
from benchmarks.quality.__main__ import home_table, markdown, text_tables
from benchmarks.quality.data import text_sets


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_the_benchmark_credits_links_with_what_only_links_find(tmp_path):
    notes = [{"id": f"d{n}", "about": [f"Decoy {n}"], "text": "Someone was born"} for n in range(8)]
    notes += [
        {"id": "film", "about": ["Glass Harbour"], "text": "Glass Harbour was directed by Ines Varga"},
        {"id": "who", "about": ["Ines Varga"], "text": "She was born, so they say, in a small northern town"},
    ]
    question = {"question": "Where was the maker of Glass Harbour born?", "evidence": ["film", "who"]}
    write(tmp_path / "passages/tiny/notes.jsonl", notes)
    write(tmp_path / "passages/tiny/questions.jsonl", [question])
    tables = text_tables(tmp_path, ":memory:", ["passages", "ablation"], minilm=False)
    assert markdown(tables["text"]).splitlines()[2:] == [
        "| BM25 | 0.500 |",
        "| tuned, no graph | 0.500 |",
        "| graphmem, no neighbouring turns or links between notes | 0.500 |",
        "| graphmem | 1.000 |",
    ]
    assert tables["ablation"]["without actors"] == {"passages/tiny": 0}


def test_boundaries_match_one_to_one_within_a_minute(tmp_path):
    steps = [("08:00", "Bed"), ("09:00", "Bath"), ("10:00", "Hall"), ("11:00", "Bed")]
    starts = [("08:00:00", "sleep"), ("09:00:30", "wash"), ("10:30:00", "leave")]
    write(
        tmp_path / "homes/h/observations.jsonl",
        [{"time": f"2026-01-01T{t}", "location": at} for t, at in steps],
    )
    write(
        tmp_path / "homes/h/activities.jsonl", [{"start": f"2026-01-01T{t}", "label": a} for t, a in starts]
    )
    # One of three cuts matches one of two true boundaries.
    assert home_table(tmp_path, ":memory:", ["boundaries"])["boundaries/h"]["simple rule"] == pytest.approx(
        0.4
    )


@pytest.mark.parametrize(
    ("name", "least"),
    [("dialogue", 0.80), ("chats/beam", 0.55), ("passages/hotpotqa", 0.92), ("passages/musique", 0.65)],
)
def test_recall_on_public_data_keeps_its_quality(data, name, least):
    assert texts.recalled(text_sets(data)[name], ":memory:", None) >= least

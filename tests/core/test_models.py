import pytest

import graphmem
from tests.households import wandering


@pytest.fixture(scope="module")
def mem():
    with graphmem.open(":memory:") as mem:
        mem.observe_many(wandering(200))
        mem.observe(time="2026-12-01", location="<script>", entities=["Mug"], text="Mug " * 5000)
        yield mem


def test_reprs_are_short(mem):
    for result in (
        mem.recall("Mug"),
        mem.where("Mug"),
        mem.frame(),
        mem.predict(),
        mem.recall("Mug").notes[0],
    ):
        assert len(repr(result)) < 400
    assert len(repr(mem.timeline())) < 4000


def test_results_show_as_tables_in_which_text_stays_text(mem):
    for result in (mem.recall(location="<script>"), mem.where("Mug"), mem.timeline()):
        assert "<table>" in result._repr_html_()
        assert "&lt;script&gt;" in result._repr_html_()
        assert "<script>" not in result._repr_html_()


def test_lists_go_into_pandas(mem):
    episodes = mem.episodes.list_all()
    table = episodes.to_pandas()
    assert table["step_count"].sum() == sum(episode.step_count for episode in episodes)
    assert table["start_time"].dt.year.min() == 2026
    assert mem.where("Mug").usual.to_pandas()["probability"].sum() == pytest.approx(1)

import json
import math
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

import graphmem
from tests.procedural.lessons.runs import Scripted, call, refund_run
from tests.serving import run

embedded = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


def at(hours):
    return datetime(2026, 2, 1) + timedelta(hours=hours)


def talk(mem, count, stream="chat", start=0):
    texts = ["The boiler leaks in the cellar.", "A plumber will mend the boiler on Friday.", "Okay."]
    mem.observe_many(
        {
            "id": f"{stream}{n}",
            "text": texts[min(n, 2)],
            "actor": "Ana",
            "stream": stream,
            "time": at(start + n / 60),
        }
        for n in range(count)
    )


def sources(mem, id_):
    return {edge.target_id for edge in mem.graph.get_edges_from(id_) if edge.edge_type == "derived_from"}


def importance(mem, id_):
    return mem.graph.get_node(id_).properties["importance"]


def busy_day(mem):
    talk(mem, 12)
    mem.remember("A creak", id="creak", memory_type="sensory", time=at(0))
    for n in range(2):
        mem.reflect(task="Refund", trace=refund_run(), time=at(40))
        for things in (["Tent", "Stove"], ["Piano", "Violin"]):
            mem.remember(f"Entry {n}", id=f"{things[0]}{n}", about=things, importance=0.7, time=at(40))


def picture(mem):
    graph = mem.graph.to_networkx()
    return {n: graph.nodes[n].get("label") for n in graph}, sorted(graph.edges()), importance(mem, "chat0")


def test_running_twice_or_in_two_workers_equals_running_once(open_space):
    once, racing = open_space(), open_space()
    busy_day(once), busy_day(racing)
    dry, report = once.maintain(now=at(48), dry_run=True), once.maintain(now=at(48))
    assert (report.expired, len(report.summaries), len(report.strategies), len(report.concepts)) == (
        1,
        1,
        1,
        2,
    )
    assert (dry.summaries, dry.strategies, dry.concepts) == (
        report.summaries,
        report.strategies,
        report.concepts,
    )
    expected = picture(once)
    assert once.maintain(now=at(48)) == type(report)(space=once.name)
    with ThreadPoolExecutor(2) as pool:
        reports = list(pool.map(lambda mem: mem.maintain(now=at(48)), [racing, open_space(racing.name)]))
    assert sum(r.expired + len(r.summaries + r.strategies + r.concepts) for r in reports) == 5
    assert picture(racing) == picture(once) == expected and once.check().problems == []


@embedded
def test_decay_follows_from_timestamps_and_never_compounds(open_space):
    daily, late = open_space(), open_space()
    for mem in (daily, late):
        mem.remember("Tea", id="n", importance=0.8, time=at(0))
    for day in range(1, 31):
        daily.maintain(now=at(24 * day))
    late.maintain(now=at(720))
    assert importance(daily, "n") == importance(late, "n") == round(0.8 * math.exp(-0.72), 4)


@embedded
def test_what_is_used_often_decays_more_slowly(open_space):
    mem = open_space()
    mem.remember("Tea", id="used"), mem.remember("Coffee", id="idle")
    for _ in range(5):
        mem.context("tea")
    mem.maintain(now=datetime.now() + timedelta(days=30, hours=12))
    assert importance(mem, "idle") + 0.05 < importance(mem, "used") < 0.5


def test_a_finished_stream_gets_a_summary_that_goes_with_its_sources(mem):
    talk(mem, 10), talk(mem, 9, "short")
    assert mem.maintain(now=at(0.5)).summaries == []
    [summary] = mem.maintain(now=at(2), cycle="hourly").summaries
    note = mem.graph.get_node(summary).properties
    assert "plumber" in note["text"] and (note["layer"], note["stream"]) == ("ltm", "chat")
    assert sources(mem, summary) == {f"chat{n}" for n in range(10)}
    mem.forget(note="chat1")
    assert mem.graph.get_node(summary) is None


@embedded
def test_a_long_stream_is_summarised_while_it_goes_on(mem):
    talk(mem, 115)
    assert [len(sources(mem, id_)) for id_ in mem.maintain(now=at(2)).summaries] == [50, 50]


@embedded
def test_a_stream_without_text_is_summarised_from_its_episodes(mem):
    mem.observe_many({"time": at(n / 60), "location": "Hall", "events": ["sweep"]} for n in range(12))
    episode = mem.freeze()
    [summary] = mem.maintain(now=at(3)).summaries
    assert "Events: sweep" in mem.graph.get_node(summary).properties["text"] and episode.id in sources(
        mem, summary
    )


@pytest.mark.parametrize(
    ("answer", "text"), [("Ana has a leak.", "Ana has a leak."), (OSError(), "10 events")]
)
def test_a_model_writes_the_summary_unless_it_fails(mem, answer, text):
    talk(mem, 10)
    llm = Scripted(answer)
    report = mem.maintain(now=at(2), llm=llm)
    assert "Ana: The boiler leaks" in llm.prompts[0] and bool(report.warning) == (answer != text)
    assert mem.graph.get_node(report.summaries[0]).properties["text"].startswith(text)


@embedded
def test_dreaming_turns_recurring_failures_into_a_strategy_and_communities_into_concepts(mem):
    busy_day(mem)
    mem.reflect(task="Track", trace=call("track", "Error: only once"), time=at(40))
    for n in range(2):
        mem.remember("Dull", about=["Sock", "Shoe"], importance=0.59, time=at(40 + n))
        mem.remember("Old", about=["Oar", "Boat"], importance=0.9, time=at(20 + n))
    report = mem.maintain(now=at(48))
    [strategy] = [lesson for lesson in mem.lessons() if lesson.id in report.strategies]
    assert strategy.text.startswith("Before calling refund_order") and "get_order" in strategy.text
    assert [mem.graph.get_node(id_).label for id_ in report.concepts] == ["Tent + Stove", "Piano + Violin"]
    assert len(mem.context(pending_call="refund_order").lessons) == 1
    mem.forget(entity="Tent")
    assert [node.label for node in mem.graph.get_nodes_by_type("concept")] == ["Piano + Violin"]


@embedded
def test_there_is_no_dreaming_in_lite_mode_or_the_hourly_cycle(open_space):
    mem = open_space(settings={"lessons": {"mode": "lite"}})
    busy_day(mem)
    for report in (mem.maintain(now=at(48)), open_space(mem.name).maintain(now=at(48), cycle="hourly")):
        assert report.strategies == report.concepts == []


def test_pruning_is_opt_in_has_a_dry_run_and_spares_long_term_memory(mem):
    mem.remember("Ana is left-handed", id="profile", memory_type="profile", time=at(0))
    for id_, hours, weight in (("old", 0, 1), ("slight", 230, 0.1), ("dear", 220, 0.9)):
        mem.remember(id_, id=id_, time=at(hours), importance=weight)
    assert mem.maintain(now=at(240)).pruned == []
    assert mem.maintain(now=at(240), max_age_days=5, dry_run=True).pruned == ["old"]
    assert mem.maintain(now=at(240), max_age_days=5, max_notes=1).pruned == ["slight", "old"]
    assert {node.id for node in mem.graph.get_nodes_by_type("note")} == {"profile", "dear"}


def test_the_commands_reflect_give_context_and_maintain_every_space(tmp_path):
    store = tmp_path / "cli.db"
    with graphmem.open(store, "other") as other:
        other.remember("A creak", memory_type="sensory", time=at(0))
    learned = run("reflect", "Refund", "--trace", "-", "--store", store, input=json.dumps(refund_run()))
    assert "refund_order failed" in learned.stdout
    context = run("context", "--pending-call", "refund_order", "--store", store)
    assert context.stdout.startswith("# Lessons Learned\n- [refund_order] ")
    reports = json.loads(run("maintain", "--all", "--json", "--store", store).stdout)
    assert {report["space"]: report["expired"] for report in reports} == {"default": 0, "other": 1}


def test_frames_that_have_fallen_silent_become_episodes(mem):
    for stream, time in (
        ("old", "2026-02-01T09:00"),
        ("older", "2026-01-01T09:00"),
        ("live", "2026-02-02T09:00"),
    ):
        mem.observe(stream=stream, actor="Ana", text="Hello", time=time)
    now = "2026-02-02T10:00"
    assert (mem.maintain(now=now, dry_run=True).frozen, mem.episodes.count()) == (2, 0)
    assert [mem.maintain(now=now, cycle="hourly").frozen for _ in range(2)] == [2, 0]
    assert [(e.stream, e.boundary_reason) for e in mem.episodes.list_all()] == [
        ("older", "silence"),
        ("old", "silence"),
    ]
    assert mem.frame("live") and mem.check().ok

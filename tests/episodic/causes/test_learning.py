"""What `learn` takes for a cause, and what `why` makes of it."""

import json
import random
import threading
from datetime import timedelta

import pytest

import graphmem
from benchmarks.causes import KINDS, observations
from graphmem.episodic.causes import learning
from tests.episodic.causes.homes import edges, lamp_home, report
from tests.households import at

PRESSED, LIT, DARK = "Switch off → on", "Lamp off → on", "Lamp on → off"
# No history tells the first from a cause, and the second never works often enough.
BEYOND = {"unseen_scene_in_one_order", "scene_under_an_unseen_condition"}


def times_of(mem, event):
    return [span.start for span in mem.spans(event=event)]


def test_a_switch_and_a_timer_are_learned_and_explain_an_occurrence(mem):
    mem.observe_many(lamp_home())
    assert mem.learn(dry_run=True).causes == 2 and edges(mem) == set()
    assert mem.learn().causes == 2
    assert edges(mem) == {(PRESSED, LIT), (LIT, DARK)}
    (known,) = mem.causes(LIT)
    assert (known.origin, known.confidence, known.count) == ("inferred", 1, 20)
    assert 0.2 < known.delay_seconds < 0.4
    assert [each.effect for each in mem.causes(cause="Switch")] == [LIT]

    told = mem.why(DARK, at=times_of(mem, DARK)[3])
    assert (told.cause, told.time, told.evidence) == (LIT, times_of(mem, LIT)[3], "as on 20 of 20 occasions")
    assert [(link.cause, link.time) for link in told.chain] == [(PRESSED, times_of(mem, PRESSED)[3])]
    assert mem.why("Lamp").effect_time == times_of(mem, DARK)[-1]
    assert (mem.learn().added, mem.check().problems) == (0, [])


@pytest.mark.parametrize("kind", sorted(KINDS.keys() - BEYOND))
def test_each_kind_of_rule_is_told_from_its_look_alikes(local, kind):
    local.observe_many(observations([kind], seed=1))
    local.learn()
    assert {cause[-1] + effect[-1] for cause, effect in edges(local)} == set(KINDS[kind][1])


def test_two_effects_of_a_rare_rule_do_not_cause_each_other(local):
    local.observe_many(observations(["scene_under_an_unseen_condition"], seed=1))
    local.learn()
    assert edges(local) == set()


def test_random_events_give_neither_causes_nor_routines(local):
    rng = random.Random(0)
    seconds = sorted(rng.uniform(0, 20 * 86_400) for _ in range(1_500))
    local.observe_many({"time": at(seconds=s), "events": [f"event {rng.randrange(12)}"]} for s in seconds)
    learned = local.learn()
    assert (learned.causes, learned.routines) == (0, 0)


@pytest.mark.parametrize("home", ["kasteren_a", "ordonez_a"])
def test_a_real_home_without_automations_gives_no_cause(local, data, home):
    lines = (data / "homes" / home / "observations.jsonl").read_text().splitlines()
    local.observe_many(map(json.loads, lines))
    learned = local.learn()
    assert learned.causes == 0 < learned.routines


def test_an_occurrence_that_no_rule_fits_is_unexplained(local):
    local.observe_many([*lamp_home(), report(at(days=9), "Lamp", "on")])
    local.learn()
    told = local.why(LIT)
    assert (told.cause, told.time, told.chain, told.effect_time) == (None, None, [], at(days=9))
    assert local.why(LIT, at=at(days=8)).cause == PRESSED
    assert local.why(LIT, at=at(days=-1)).effect_time is None
    with pytest.raises(graphmem.NotFound, match="did you mean"):
        local.why("Lamp of → on")


def test_maintenance_learns_and_removes_what_no_longer_holds(local):
    local.observe_many(lamp_home())
    assert local.maintain(cycle="hourly").learned == 0
    assert local.maintain().learned >= 2 and local.maintain().learned == 0
    local.observe_many(lamp_home(6, first_day=8, works=False))
    local.maintain()
    assert edges(local) == {(LIT, DARK)}


def test_what_was_stated_or_recorded_is_never_overruled(local):
    rows = lamp_home()
    local.observe_many(
        r | {"caused_by": "Night mode"}
        if r["entities"] == [{"label": "Lamp", "state": "off"}] and n > 3
        else r
        for n, r in enumerate(rows)
    )
    local.graph.link(LIT, "caused_by", PRESSED)
    local.learn()
    assert {(c.cause, c.origin) for c in local.causes()} == {(PRESSED, "stated"), ("Night mode", "recorded")}
    assert [local.why(event).origin for event in (LIT, DARK)] == ["stated", "recorded"]


def test_a_stated_cause_explains_only_what_it_came_before(local):
    local.observe(time=at(), events=["burn toast"])
    local.observe_many({"time": at(minutes), "events": ["alarm"]} for minutes in (3, 30))
    local.graph.link("alarm", "caused_by", "burn toast")
    told = local.why("alarm", at=at(3))
    assert (told.cause, told.time, told.origin) == ("burn toast", at(), "stated")
    assert local.why("alarm").cause is None


def test_causes_follow_forget_at_once(mem):
    mem.observe_many(lamp_home())
    mem.learn()
    mem.forget(before=times_of(mem, PRESSED)[8] - timedelta(seconds=1))
    assert [each.count for each in mem.causes()] == [12, 12]
    mem.forget(entity="Switch")
    assert edges(mem) == {(LIT, DARK)}
    mem.forget(before=times_of(mem, LIT)[-3])
    assert (edges(mem), mem.check().problems) == (set(), [])


def test_causes_follow_a_merge(local):
    rows = [report(at(-9), "Light", state) for state in ("off", "on", "off")]
    local.observe_many([row | {"time": at(n - 9)} for n, row in enumerate(rows)] + lamp_home())
    local.learn()
    local.entities.merge("Light", "Lamp")
    assert edges(local) == {(PRESSED, "Light off → on"), ("Light off → on", "Light on → off")}
    assert (local.why("Light off → on").origin, local.check().problems) == ("inferred", [])


def test_writers_go_on_during_the_mining_and_what_they_forget_is_not_learned(local, monkeypatch):
    local.observe_many(lamp_home())
    mine, forgetting = (
        learning.mechanisms,
        [threading.Thread(target=local.forget, kwargs={"before": at(days=4)})],
    )

    def interrupted(chronicle):
        while forgetting:
            (thread := forgetting.pop()).start()
            thread.join(30)
            assert not thread.is_alive()
        return mine(chronicle)

    monkeypatch.setattr(learning, "mechanisms", interrupted)
    local.learn()
    assert local.causes(LIT)[0].count == len(times_of(local, LIT)) < 20


def test_an_empty_space_learns_nothing_and_stays_empty(local):
    assert (local.learn().causes, local.causes(), local.routines()) == (0, [], [])
    assert not any(local.stats().nodes.values())


def test_the_commands_tell_the_same(mem, cli):
    mem.observe_many(lamp_home(8))
    assert cli(mem, "learn")["causes"] == 2
    assert [each["cause"] for each in cli(mem, "causes", LIT)] == [PRESSED]
    assert cli(mem, "why", DARK)["chain"][0]["cause"] == PRESSED
    routine = cli(mem, "routines")[0]
    assert cli(mem, "name-routine", routine["id"], "unwinding")["label"] == "unwinding"

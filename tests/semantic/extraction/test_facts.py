"""Extracted facts stay accountable to their notes, and give way to what the caller states."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphmem
from graphmem.semantic.facts import guesses
from tests.semantic.extraction.fakes import Spelt


@pytest.fixture
def mem(open_space):
    return open_space(extractor=Spelt())


def day(number):
    return datetime(2026, 1, number, tzinfo=UTC)


def say(mem, text, number, actor="Ana"):
    return mem.remember(text, actor=actor, time=day(number)).id


def homes(mem):
    facts = mem.facts.match("Ana", "lives_in", history=True)
    return [(fact.object, fact.since.day, fact.until and fact.until.day) for fact in facts]


def test_a_new_value_retires_the_old_and_each_fact_shows_its_sentence(mem):
    mem.observe(id="m1", actor="Ana", text="Hello there! I lives_in Munich.", time=day(1))
    moved, again = say(mem, "I lives_in Berlin.", 5), say(mem, "Ana lives_in Berlin.", 9, "Bo")
    munich, berlin = mem.facts.match("Ana", "lives_in", history=True)
    assert (munich.sources, munich.quotes, munich.retired) == (["m1"], ["I lives_in Munich."], True)
    assert (berlin.sources, berlin.confidence, berlin.since) == ([moved, again], 0.8, day(5))
    assert {
        edge.target_id for edge in mem.graph.get_edges_from(berlin.id) if edge.edge_type == "derived_from"
    } == {moved, again}
    assert mem.ask("Where does Ana live?").value == "Berlin"
    assert mem.ask("Where did Ana live before?").value == "Munich"
    assert mem.check().ok


def test_forgetting_a_note_restores_what_its_fact_retired(mem, exported):
    say(mem, "I lives_in Munich.", 1)
    moved = say(mem, "I lives_in Berlin. I owns zeppelin.", 5)
    assert mem.forget(note=moved, dry_run=True).facts == mem.forget(note=moved).facts == 2
    assert homes(mem) == [("Munich", 1, None)]
    assert not any(word in content for content in exported(mem).values() for word in (b"Berlin", b"zeppelin"))
    assert mem.check().ok


def test_correcting_a_note_replaces_its_facts_even_without_an_extractor(mem, open_space, exported):
    say(mem, "I lives_in Munich.", 1)
    moved = say(mem, "I lives_in Berlin.", 5)
    mem.notes.correct(moved, text="I lives_in Bern.")
    assert homes(mem) == [("Munich", 1, 5), ("Bern", 5, None)]
    open_space(mem.name).notes.correct(moved, text="I lives_in Basel.")
    assert homes(mem) == [("Munich", 1, None)]
    assert not any(b"Ber" in content for content in exported(mem).values())
    assert mem.extract().notes == 1
    assert homes(mem)[-1] == ("Basel", 5, None)


def test_a_stated_fact_is_never_overruled_and_the_guess_returns_when_it_goes(mem):
    stated = mem.facts.add("Ana", "lives_in", "Munich", since=day(3))
    for text, number in [("I lives_in Rome.", 1), ("I not lives_in Munich.", 4), ("I lives_in Berlin.", 5)]:
        say(mem, text, number)
    assert homes(mem) == [("Rome", 1, 3), ("Munich", 3, None)]
    mem.forget(fact=stated.id)
    assert [fact.object for fact in mem.facts.match("Ana", "lives_in")] == ["Berlin"]


def test_a_guess_that_is_forgotten_or_retired_stays_so(mem):
    say(mem, "I likes Jazz. I likes Opera.", 1)
    jazz, _ = mem.facts.match("Ana")
    mem.forget(fact=jazz.id)
    assert mem.facts.retire("Ana", "likes", "Opera", at=day(3))[0].until == day(3)
    say(mem, "I likes Folk.", 4)
    assert [fact.object for fact in mem.facts.match("Ana")] == ["Folk"]


def test_a_fact_ends_with_a_denial_its_opposite_or_its_notes_key(mem):
    say(mem, "I works_at Acme. I likes Jazz.", 1)
    mem.remember("I drives tram.", actor="Ana", time=day(1), key="vehicle")
    say(mem, "I not works_at Acme. I dislikes Jazz.", 4)
    mem.remember("I drives bus.", actor="Ana", time=day(5), key="vehicle")
    assert [fact.label for fact in mem.facts.match("Ana")] == ["Ana dislikes Jazz", "Ana drives bus"]
    assert len(mem.facts.match("Ana", history=True)) == 5


def test_what_once_held_retires_nothing(mem):
    say(mem, "I lives_in Berlin.", 5)
    say(mem, "I not lives_in Munich.", 9)
    assert homes(mem) == [("Munich", 4, 5), ("Berlin", 5, None)]


def test_names_resolve_by_alias_and_similar_ones_stay_apart_until_merged(mem):
    mem.entities.add_name(mem.entities.create("Ana"), "Annie")
    say(mem, "Annie lives_in Munich.", 1, "Bo")
    moved = say(mem, "Anna lives_in Berlin.", 5, "Bo")
    assert homes(mem) == [("Munich", 1, None)]
    mem.entities.merge("Ana", "Anna")
    assert homes(mem) == [("Munich", 1, 5), ("Berlin", 5, None)]
    mem.forget(note=moved)
    assert homes(mem) == [("Munich", 1, None)]
    assert mem.check().ok


def test_forgetting_an_entity_leaves_nothing_of_what_was_said_of_it(mem, exported):
    say(mem, "I owns zeppelin. Bo likes Ana.", 1)
    say(mem, "I likes Jazz.", 2, "Bo")
    mem.forget(entity="Ana")
    assert [fact.label for fact in mem.facts.match(history=True)] == ["Bo likes Jazz"]
    assert not any(b"zeppelin" in content for content in exported(mem).values())


def test_a_copy_of_the_space_goes_on_as_the_first_would(mem, open_space, tmp_path):
    say(mem, "I lives_in Munich.", 1)
    moved = say(mem, "I lives_in Berlin.", 5)
    mem.export(tmp_path / "backup")
    (copy := open_space()).import_(tmp_path / "backup")
    copy.refresh()
    assert homes(copy) == homes(mem)
    copy.forget(note=moved)
    assert homes(copy) == [("Munich", 1, None)]


def test_the_profile_shows_what_holds_of_the_asker(mem):
    say(mem, "I lives_in Munich. I allergic_to Nuts.", 1)
    say(mem, "I lives_in Berlin.", 5)
    say(mem, "I lives_in Oslo.", 6, "Bo")
    profile = mem.context("What shall I cook?", asker="Ana").profile
    assert {part.text for part in profile} == {"Ana lives in Berlin", "Ana is allergic to Nuts"}


def test_guesses_follow_a_declaration_and_its_withdrawal(mem):
    first, second = say(mem, "I drives tram.", 1), say(mem, "I drives bus.", 2)
    for single, held in ((True, ["bus"]), (False, ["tram", "bus"]), (True, ["bus"])):
        mem.facts.declare("drives", single_valued=single)
        assert [fact.object for fact in mem.facts.match("Ana", "drives")] == held
    mem.forget(note=second)
    assert [fact.sources for fact in mem.facts.match("Ana", "drives")] == [[first]] and mem.check().ok


def test_a_write_touches_only_the_claims_of_its_own_value_and_few_repeats(monkeypatch):
    with graphmem.open(":memory:", extractor=Spelt()) as mem:
        mem.observe_many({"actor": "Ana", "text": f"I likes thing{n}. I likes jazz."} for n in range(300))
        sizes, runs = [], guesses._runs
        monkeypatch.setattr(
            guesses, "_runs", lambda claims, *a, **k: sizes.append(len(claims)) or runs(claims, *a, **k)
        )
        last = mem.observe(actor="Ana", text="I likes opera. I likes jazz.").note_id
        assert (
            0 < sum(sizes) <= 4 * guesses.KEPT_REPEATS + 2
            and len(facts := mem.facts.match("Ana", "likes")) == 302
        )
        assert [fact.object for fact in facts if last in fact.sources] == ["jazz", "opera"]


def test_claims_that_format_2_kept_in_one_record_are_split_when_they_change(monkeypatch):
    with graphmem.open(":memory:", extractor=Spelt()) as mem:
        with monkeypatch.context() as patch:
            patch.setattr("graphmem.semantic.facts.filing.has_one_guess", lambda *_: True)
            runs = guesses._runs
            patch.setattr(guesses, "_runs", lambda claims, stated, single: runs(claims, stated, False))
            notes = [say(mem, f"I likes {name}.", 1) for name in ("jazz", "folk", "opera")]
        mem.forget(note=notes[0])
        say(mem, "I dislikes folk.", 2)
        assert [fact.object for fact in mem.facts.match("Ana", "likes")] == ["opera"]
        mem.forget(note=notes[2])
        assert mem.facts.match("Ana", "likes") == [] and mem.check().ok


SENTENCES = st.tuples(
    st.sampled_from(["", "not "]), st.sampled_from(["lives_in", "likes"]), st.sampled_from("ABC")
)


@given(
    st.lists(SENTENCES, min_size=1, max_size=7).flatmap(
        lambda said: st.permutations(list(enumerate(said, 1)))
    )
)
def test_facts_depend_on_the_notes_that_are_left_and_not_on_their_order(said):
    def facts(told, forgotten=None):
        with graphmem.open(":memory:", extractor=Spelt()) as mem:
            ids = [say(mem, f"I {no}{relation} {name}x.", number) for number, (no, relation, name) in told]
            if forgotten is not None:
                mem.forget(note=ids[forgotten])
            assert len(mem.facts.match("Ana", "lives_in")) <= 1
            return sorted(
                (f.label, f.since, str(f.until), f.retired, f.quotes) for f in mem.facts.match(history=True)
            )

    assert facts(said, forgotten=0) == facts(sorted(said[1:]))

"""An index that was kept up to date answers as one that is built afresh."""

import gc
import random
from types import FunctionType, ModuleType

import pytest

import graphmem
from tests.embedders.fakes import Topics
from tests.retrieval.recall.asking import store_notes

VOCABULARY = [
    "tea",
    "car",
    "Ines Varga",
    "Oslo",
    "puppy",
    "yesterday",
    "I",
    "the",
    "allergic",
    "allergy",
    "钥匙",
]
CUES = ["tea in Oslo", "What did Ana say of the car yesterday?", "Ines Varga allergy", "钥匙", "hound"]


def observations(chance, count):
    for number in range(count):
        yield {
            "id": f"n{number}",
            "time": 1_770_000_000 + number * 3_000 + chance.randrange(2_000),
            "stream": chance.choice("ab"),
            "actor": chance.choice(["Ana", "Bo"]),
            "entities": chance.sample(["Oslo", "Ines Varga", "Car"], k=number % 9 == 8),
            "text": " ".join(chance.choices(VOCABULARY, k=chance.randint(1, 8))) + chance.choice(".?"),
        }


def answers(mem):
    found = [mem.recall(cue, now=1_770_100_000) for cue in CUES]
    assert all(one.notes for one in found[:4])
    return [[(id_, round(score, 5), one.why[id_].text) for id_, score in one.scores.items()] for one in found]


def mentions(mem):
    edges = mem.graph.to_networkx().edges(data="edge_type")
    return {(source, target) for source, target, kind in edges if kind == "mentions"}


def test_a_batch_and_single_writes_give_the_same_links_and_answers(open_space):
    seen = list(observations(random.Random(1), 30))
    single = open_space(embedder=Topics())
    for observation in seen:
        single.observe(**observation)
        single.recall("tea")
    with graphmem.open(":memory:", embedder=Topics()) as batch:
        batch.observe_many(seen)
        assert mentions(single) == mentions(batch) != set()
        assert answers(single) == answers(batch)


@pytest.mark.parametrize("seed", range(5))
def test_a_restart_changes_no_answer_after_corrections_and_forgetting(tmp_path, seed):
    chance = random.Random(seed)
    with graphmem.open(tmp_path / "m.db", embedder=Topics()) as mem:
        mem.observe_many(observations(chance, 60))
        mem.recall("tea")
        for number in chance.sample(range(60), 16):
            if number % 2:
                mem.forget(note=f"n{number}")
            else:
                mem.notes.correct(f"n{number}", " ".join(chance.choices(VOCABULARY, k=4)))
        with graphmem.open(tmp_path / "m.db", embedder=Topics()) as restarted:
            assert answers(mem) == answers(restarted)


def strings_held_by(root):
    seen, queue = set(), [root]
    for item in queue:
        if id(item) not in seen and not isinstance(item, type | ModuleType | FunctionType):
            seen.add(id(item))
            queue += [*gc.get_referents(item), *(item if isinstance(item, dict) else ())]
            if isinstance(item, str):
                yield item.lower()


def test_no_word_of_a_forgotten_or_corrected_note_stays_in_memory(local):
    store_notes(local, gone="Ask Xylograph about x-xylograph", changed="Quokka sleeps", stays="Ask about tea")
    local.recall("xylograph quokka")
    assert {"xylograph", "quokka"} <= set(strings_held_by(local))
    local.forget(note="gone")
    local.notes.correct("changed", "Nobody sleeps")
    assert [held for held in strings_held_by(local) if "xylo" in held or "quok" in held] == []

import numpy as np
import pytest
from scipy.stats import chisquare

import graphmem
from graphmem import ExperienceMemory
from tests.procedural.replay.conftest import experience


def stored(storage, priorities, **options):
    storage.save_experiences([experience(t, priority=p, id=f"e{t}") for t, p in enumerate(priorities)])
    return ExperienceMemory(storage, **options)


def fit(samples, masses):
    counts = np.bincount([sample.experience.timestamp for sample in samples], minlength=len(masses))
    return chisquare(counts, masses / masses.sum() * len(samples)).pvalue


@pytest.mark.parametrize("alpha", [0, 0.6, 1])
def test_frequencies_pass_a_chi_square_test_against_p_to_the_alpha(mem, alpha):
    priorities = np.random.default_rng(0).uniform(0.2, 2, 300)
    priorities[:100] *= 3
    samples = stored(mem.experiences, priorities, seed=1).sample(1, 8_000, alpha, 0.4)
    assert fit(samples, priorities**alpha) > 0.01
    assert fit(samples, priorities ** (alpha + 0.2)) < 1e-6


def test_updates_and_additions_by_another_worker_change_the_frequencies(open_space):
    mem = open_space()
    memory = stored(mem.experiences, np.ones(120), seed=2)
    memory.sample(1, 1)
    other = open_space(mem.name).experiences
    other.save_experiences(experience(t, priority=2) for t in range(120, 140))
    other.update_priorities([f"e{t}" for t in range(10)], np.full(10, 9, np.float32))
    assert fit(memory.sample(1, 5_000), np.array([9] * 10 + [1] * 110 + [2] * 20) ** 0.6) > 0.01


@pytest.fixture(params=["own", "protocol"])
def storage(request, shelf):
    with graphmem.open(":memory:") as mem:
        yield mem.experiences if request.param == "own" else shelf


def test_each_sample_has_its_probability_and_importance_weight(storage):
    samples = stored(storage, [1, 0, 4, 16], seed=0).sample(1, 200, alpha=0.5, beta=0.7)
    probabilities = {"e0": 1 / 7, "e2": 2 / 7, "e3": 4 / 7}
    weights = {id_: (4 * p) ** -0.7 / (4 / 7) ** -0.7 for id_, p in probabilities.items()}
    assert {sample.id: sample.probability for sample in samples} == pytest.approx(probabilities)
    assert {sample.id: sample.weight for sample in samples} == pytest.approx(weights)


def test_priorities_are_updated_by_id_or_by_sample(storage):
    memory = stored(storage, [1, 0, 0], seed=0)
    memory.update_priorities(memory.sample(1, 1), [0])
    assert {(sample.probability, sample.weight) for sample in memory.sample(1, 9)} == {(1 / 3, 1)}
    memory.update_priorities({"e2": 3})
    assert {(sample.id, sample.probability) for sample in memory.sample(1, 9)} == {("e2", 1)}
    with pytest.raises(graphmem.NotFound, match="nobody"):
        memory.update_priorities(["e1", "nobody"], [7, 7])
    for bad in ([np.nan], [-1], [1, 2], None):
        with pytest.raises(graphmem.InvalidInput):
            memory.update_priorities(["e1"], bad)
    assert [item.priority for item in memory.get_prioritized_memories(1, 3)] == [3, 0, 0]
    assert memory.sample(2, 5) == memory.sample(1, 0) == []


def test_a_seed_gives_the_same_draws_on_every_store(mem, shelf):
    def draws(memory):
        return [[sample.id for sample in memory.sample(1, 20)] for _ in range(2)]

    first, second = draws(stored(mem.experiences, range(50), seed=5))
    assert first != second
    assert draws(stored(shelf, range(50), seed=np.random.default_rng(5))) == [first, second]
    assert draws(ExperienceMemory(mem.experiences, seed=6)) != [first, second]
    assert [sample.id for sample in mem.experiences.sample(1, 20, rng=5)] == first

from concurrent.futures import ThreadPoolExecutor

import pytest

import graphmem
from graphmem import ExperienceMemory
from tests.procedural.replay.conftest import Shelf, experience


def test_priority_is_the_size_of_the_reward_plus_one_when_terminal(shelf):
    memory = ExperienceMemory(shelf)
    added = [experience(reward=-2.5, priority=9), experience(reward=0.25, is_terminal=True)]
    for item in added:
        memory.add_experience(item)
    assert [item.priority for item in added] == [2.5, 1.25]
    assert (memory.stm_capacity, memory.threshold, shelf.batches) == (1000, 0.8, 0)
    added[0].reward = float("nan")
    with pytest.raises(graphmem.InvalidInput, match="reward"):
        memory.add_experience(added[0])


def test_each_agent_has_a_bounded_buffer_that_drops_its_oldest(shelf):
    memory = ExperienceMemory(shelf, stm_capacity=3)
    for tick in range(10):
        memory.add_experience(experience(tick, agent_id=tick % 2))
    last = {n: [item.timestamp for item in memory.get_short_term_memories(1, n)] for n in (0, 2, 9)}
    assert last == {0: [], 2: [7, 9], 9: [5, 7, 9]}
    assert memory.get_short_term_memories(2, 5) == []


def test_the_settings_give_the_defaults():
    with graphmem.open(":memory:", settings={"stm_capacity": 2, "threshold": 5}) as mem:
        assert (
            ExperienceMemory(mem.experiences).stm_capacity,
            ExperienceMemory(mem.experiences).threshold,
        ) == (2, 5)
        assert ExperienceMemory(mem.experiences, threshold=0).threshold == 0
        for options in (
            {"stm_capacity": 0},
            {"threshold": float("nan")},
            {"consolidate_every": 0},
            {"seed": -1},
        ):
            with pytest.raises(graphmem.InvalidInput):
                ExperienceMemory(mem.experiences, **options)
        with pytest.raises(graphmem.InvalidInput, match=r"mem\.experiences"):
            ExperienceMemory(mem)


def test_consolidation_saves_those_at_the_threshold_and_clears_one_agent(mem):
    memory = ExperienceMemory(mem.experiences)
    for tick, reward in enumerate([0.8, 0.79, -3, 1]):
        memory.add_experience(experience(tick, reward))
    memory.add_experience(experience(agent_id=2))
    assert memory.consolidate(1) == 3
    assert [item.priority for item in memory.get_prioritized_memories(1, 9)] == [3, 1, 0.8]
    assert [item.priority for item in memory.get_prioritized_memories(1, 1)] == [3]
    assert (len(memory.get_short_term_memories(1, 9)), len(memory.get_short_term_memories(2, 9))) == (0, 1)
    assert (memory.get_prioritized_memories(2, 9), memory.consolidate(1)) == ([], 0)


def test_a_failed_save_keeps_the_buffer_and_a_retry_stores_nothing_twice(mem):
    class LosesItsFirstAnswer(Shelf):
        def save_experiences(self, experiences):
            mem.experiences.save_experiences(experiences)
            self.batches += 1
            if self.batches == 1:
                raise graphmem.OutcomeUnknown("the connection broke")

    memory = ExperienceMemory(LosesItsFirstAnswer())
    for tick in range(4):
        memory.add_experience(experience(tick, tick))
    with pytest.raises(graphmem.OutcomeUnknown):
        memory.consolidate(1)
    assert len(memory.get_short_term_memories(1, 9)) == 4
    assert memory.consolidate(1) == len(mem.experiences.load_experiences(1)) == 3


def test_it_can_consolidate_by_itself_every_n_additions_of_an_agent(shelf):
    memory = ExperienceMemory(shelf, consolidate_every=3)
    for tick in range(7):
        memory.add_experience(experience(tick))
    memory.add_experience(experience(agent_id=2))
    assert (shelf.batches, len(shelf.held), len(memory.get_short_term_memories(1, 9))) == (2, 6, 1)


def test_what_is_added_during_a_save_is_not_lost():
    class Interrupted(Shelf):
        def save_experiences(self, experiences):
            with ThreadPoolExecutor() as pool:
                pool.submit(memory.add_experience, experience(99)).result()

    memory = ExperienceMemory(Interrupted(), stm_capacity=2)
    for tick in range(2):
        memory.add_experience(experience(tick))
    assert memory.consolidate(1) == 2
    assert [item.timestamp for item in memory.get_short_term_memories(1, 9)] == [99]


def test_novelty_adds_the_distance_to_the_nearest_stored_state(mem):
    memory = ExperienceMemory(mem.experiences, novelty=0.5)
    for at in ([0, 0], [100, 100]):
        memory.add_experience(experience(state={"at": at}))
    memory.consolidate(1)
    for at in ([3, 4], [100, 100]):
        memory.add_experience(experience(reward=0.25, state={"at": at}))
    assert [item.priority for item in memory.get_short_term_memories(1, 2)] == [2.75, 0.25]

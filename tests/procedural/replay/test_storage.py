import numpy as np
import pytest

import graphmem
from tests.procedural.replay.conftest import experience


def ticks(found):
    return [item.timestamp for item in found]


def test_an_experience_comes_back_as_it_was_saved(open_space):
    state = {"grid": np.eye(2, dtype=np.float32), "hp": np.int64(3), "id": 2**70, "deep": {"a": [None, "é"]}}
    saved = experience(np.int64(-5), np.float32(0.5), np.int32(7), state=state, is_terminal=np.True_)
    mem = open_space()
    assert mem.experiences.save_experiences([saved, experience(agent_id=8)])[0] == saved.id
    (loaded,) = open_space(mem.name).experiences.load_experiences(7, {})
    assert loaded == saved != experience()
    assert (loaded.state["grid"], loaded.action, loaded.is_terminal) == ([[1, 0], [0, 1]], {}, True)
    assert open_space().experiences.load_experiences(7, {}) == []


def test_defaults_and_ids():
    first, second = experience(), experience()
    assert (first.is_terminal, first.priority, first.id != second.id) == (False, 0.0, True)
    assert experience(id="mine").id == "mine"


@pytest.mark.parametrize(
    "bad", [{"reward": np.nan}, {"reward": np.inf}, {"tick": 1.5}, {"state": {"x": np.nan}}]
)
def test_what_cannot_be_stored_is_refused(bad):
    with pytest.raises(graphmem.InvalidInput):
        experience(**bad)


def test_saving_upserts_by_id_and_refuses_a_bad_batch_whole(mem):
    saved = experience(state={"x": 0})
    mem.experiences.save_experiences([saved, saved, experience(1, state={"x": 5})])
    assert ticks(mem.experiences.load_experiences(1, {"like": {"x": 0}})) == [0, 1]
    saved.timestamp, saved.state = 9, {"y": 100}
    mem.experiences.save_experiences([saved])
    assert ticks(mem.experiences.load_experiences(1, {"like": {"x": 0}})) == [1, 9]
    saved.reward = float("nan")
    with pytest.raises(graphmem.InvalidInput, match="reward"):
        mem.experiences.save_experiences([experience(2), saved])
    mem.remember("A note", id="n1")
    for taken in (experience(id="n1"), experience(id=saved.id, agent_id=2)):
        with pytest.raises(graphmem.Conflict, match="belongs to"):
            mem.experiences.save_experiences([experience(2), taken])
    assert ticks(mem.experiences.load_experiences(1)) == [1, 9]


def test_each_kind_of_query(mem):
    rows = [(3, 0.1), (1, 0.9), (4, 0.5), (2, 0.9), (0, 0.3)]
    mem.experiences.save_experiences(experience(t, priority=p, state={"at": [t, 0]}) for t, p in rows)
    mem.experiences.save_experiences([experience(2, agent_id=2, priority=5)])
    for query, expected in [
        ({}, [0, 1, 2, 3, 4]),
        ({"last": 2}, [3, 4]),
        ({"last": 0}, []),
        ({"last": 9}, [0, 1, 2, 3, 4]),
        ({"since": 1, "until": 3}, [1, 2]),
        ({"highest": 3}, [1, 2, 4]),
        ({"highest": 1, "since": 3}, [4]),
        ({"like": {"at": np.array([2.8, 1])}, "k": 3}, [3, 2, 4]),
    ]:
        assert ticks(mem.experiences.load_experiences(1, query)) == expected, query
    for query in ({"last": 1, "highest": 1}, {"lats": 1}, {"last": -1}, {"k": 3}):
        with pytest.raises(graphmem.InvalidInput):
            mem.experiences.load_experiences(1, query)


def test_states_of_any_shape_are_compared_leaf_by_leaf(mem):
    states = [{"x": 9}, {"room": "den", "x": 1.5}, {"x": 1, "room": "hall"}, {}, {"x": 10**200}, {"x": 1}]
    mem.experiences.save_experiences(experience(t, state=state) for t, state in enumerate(states))
    assert ticks(mem.experiences.load_experiences(1, {"like": {"room": "hall", "x": 1}})) == [
        2,
        5,
        1,
        3,
        0,
        4,
    ]


def test_an_experience_links_to_its_episode_whenever_it_is_saved(mem):
    memory = graphmem.ExperienceMemory(mem.experiences)
    memory.add_experience(experience(0))
    mem.observe(time=0, location="Hall")
    memory.add_experience(experience(1))
    # This move is confirmed as a boundary only later, so the frame is cut after the fact.
    mem.observe(time=100, location="Den")
    memory.add_experience(experience(2))
    mem.observe_many([{"time": 400, "location": "Den", "events": ["sit"]}])
    mem.freeze()
    memory.add_experience(experience(3))
    mem.observe(time=0, location="Yard")
    memory.add_experience(experience(4))
    memory.consolidate(1)
    mem.experiences.save_experiences([experience(5), experience(6, step_id="")])
    mem.freeze()
    place = {episode.id: episode.location_label for episode in mem.episodes.list_all()}
    loaded = mem.experiences.load_experiences(1)
    assert [place.get(item.episode_id) for item in loaded] == [
        None,
        "Hall",
        "Den",
        None,
        "Yard",
        "Yard",
        None,
    ]
    assert [edge.edge_type for edge in mem.graph.get_edges_from(loaded[1].id)] == ["in_episode"]
    assert mem.check().problems == []

    mem.experiences.save_experiences([experience(7, episode_id=loaded[1].episode_id)])
    assert mem.forget(episode=loaded[1].episode_id).experiences == 2
    assert ticks(mem.experiences.load_experiences(1)) == [0, 2, 3, 4, 5, 6]
    with pytest.raises(graphmem.NotFound):
        mem.experiences.save_experiences([experience(8, episode_id=loaded[1].episode_id)])

import pytest

import graphmem


def experience(tick=0, reward=1.0, agent_id=1, **fields):
    return graphmem.Experience(agent_id=agent_id, timestamp=tick, reward=reward, **fields)


class Shelf:
    """Long-term storage with the two methods of the protocol and no more."""

    def __init__(self):
        self.held, self.batches = {}, 0

    def save_experiences(self, experiences):
        self.batches += 1
        self.held.update((item.id, item) for item in experiences)

    def load_experiences(self, agent_id, query):
        own = [item for item in self.held.values() if item.agent_id == agent_id]
        return sorted(own, key=lambda item: -item.priority)[: query["highest"]] if query else own


@pytest.fixture
def shelf():
    return Shelf()

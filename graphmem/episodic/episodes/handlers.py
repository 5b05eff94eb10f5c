"""The function that runs each operation of `episodes`."""

from graphmem.engine.transactions.access import Handlers, handler
from graphmem.episodic.episodes import schema
from graphmem.episodic.episodes.listing import (
    adjacent_episode,
    count_episodes,
    get_episode,
    get_frame,
    list_episodes,
    store_episode,
)
from graphmem.episodic.episodes.observe import freeze

HANDLERS: Handlers = [
    handler(schema.GET_FRAME, get_frame),
    handler(schema.GET_EPISODE, get_episode),
    handler(schema.COUNT_EPISODES, count_episodes),
    handler(schema.ADJACENT_EPISODE, adjacent_episode),
    handler(schema.LIST_EPISODES, list_episodes),
    handler(schema.STORE_EPISODE, store_episode),
    handler(schema.FREEZE, freeze),
]

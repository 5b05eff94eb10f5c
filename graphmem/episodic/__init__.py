"""Frames, episodes, the graph that grows from them, and exact questions about the world."""

# Importing a module registers its handlers.
from graphmem.episodic import changes, episodes, observing, prediction, timeline, unusual, whereabouts  # noqa: F401

"""The graph itself: nodes and edges that callers read and state, and its growth."""

# Importing a module registers its handlers.
from graphmem.graph import edges, growth, neighbourhood, nodes  # noqa: F401

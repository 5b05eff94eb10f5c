"""The graph itself: nodes and edges that callers read and state, and its growth."""

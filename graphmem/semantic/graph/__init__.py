"""The graph itself: nodes, edges and entities that callers read and state, and its statistics."""

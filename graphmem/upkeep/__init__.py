"""Upkeep: the operations that change or check every kind of memory at once.

Open `forgetting` and `merging` for edits of the past, which both use `rewriting`; `maintenance` for the
periodic jobs; `projection` for what Cypher sees; and `checking.py` for the graph's invariants.
"""

"""Observing without waiting: a queue in the caller's process, which a thread commits in batches."""

"""Notes: remembering, fetching, listing and correcting text."""

from graphmem.notes import listing, vectors, writing

__all__ = ["listing", "vectors", "writing"]

"""Facts: triples with intervals of validity, found by pattern, by join or by similarity."""

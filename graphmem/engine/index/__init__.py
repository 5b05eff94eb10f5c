"""A space's index in RAM: its adjacency, names and vectors, and spreading activation over it."""

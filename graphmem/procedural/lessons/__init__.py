"""Lessons: what an agent's failed and successful runs taught, stored as notes."""

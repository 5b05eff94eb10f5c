"""Experiences and prioritised replay."""

# Importing a module registers its handlers.
from graphmem.replay import loading, saving  # noqa: F401

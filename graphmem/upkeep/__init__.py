"""What cuts across the capabilities: forgetting, merging, erasing, checking and refreshing."""

# Importing a module registers its handlers.
from graphmem.upkeep import checking, erasing, forgetting, merging, refreshing  # noqa: F401

"""Facts, and the registry of entities."""

# Importing a module registers its handlers.
from graphmem.facts import matching, registry, soft, stating, upkeep, vectors  # noqa: F401

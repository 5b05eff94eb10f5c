"""Facts, and the registry of entities."""

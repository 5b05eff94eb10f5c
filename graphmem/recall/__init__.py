"""The index in RAM, and the activation that spreads over it."""

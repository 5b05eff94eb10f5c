"""Connectors: programs that keep a space in step with a live system."""

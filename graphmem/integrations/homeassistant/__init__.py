"""Keeping a space in step with a live Home Assistant."""

"""Lessons, context and maintenance."""

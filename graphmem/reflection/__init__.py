"""Lessons, context and maintenance."""

from graphmem.reflection import context, lessons, maintenance

__all__ = ["context", "lessons", "maintenance"]

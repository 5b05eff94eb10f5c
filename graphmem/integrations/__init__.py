"""Adapters for other systems: agent frameworks and Home Assistant. Each needs an extra."""

"""Adapters for agent frameworks. Each needs an extra, and uses only the public methods of `Memory`."""

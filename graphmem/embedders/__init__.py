"""Embedders turn text into vectors: their protocol, and the built-in MiniLM."""

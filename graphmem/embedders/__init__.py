"""Embedders turn text into vectors: their protocol, the built-in MiniLM, and sentence-transformers."""

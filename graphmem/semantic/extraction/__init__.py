"""Turning notes into entities and facts, with an extractor."""

"""Projection: the derived properties and nodes that let plain Cypher read a space's history."""

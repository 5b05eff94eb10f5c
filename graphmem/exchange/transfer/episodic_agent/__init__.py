"""Importing the episodes, nodes and edges that the episodic-agent project writes."""

"""Episodic memory: observations become steps in a stream's frame, which is frozen into an episode."""

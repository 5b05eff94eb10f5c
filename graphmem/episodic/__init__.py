"""Episodic memory: what was observed, where and when.

Open `episodes` for how observations are stored, `history` for exact answers about them, `spatial` for poses
and objects, `prediction` for what is usual, and `watching` for following a space as it changes.
"""

"""Procedural memory: what an agent has learned about how to act.

Open `lessons` for what its runs taught, `traces` for how a run's messages and commands are read, and `replay`
for the experiences that a learner samples.
"""

"""Retrieval: the ways of asking that draw on every kind of memory.

Open `recall` for what a cue brings to mind, `questions` for exact answers to plain English, and `context` for
what goes into a prompt.
"""

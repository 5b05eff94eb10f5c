"""The world model: exact answers to where things are, what happened when, and what changed."""

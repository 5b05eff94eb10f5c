"""History: exact answers to where things are, what happened when, for how long, and what changed."""

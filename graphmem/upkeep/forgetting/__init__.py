"""Forgetting: choosing what a request means, and removing it with all that derives from it."""

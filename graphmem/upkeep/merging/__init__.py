"""Merging two entities or places that turn out to be one."""

"""Measurements of graphmem. They are no part of the installed package."""

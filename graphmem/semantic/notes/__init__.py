"""Notes: remembering, fetching, listing and correcting text."""

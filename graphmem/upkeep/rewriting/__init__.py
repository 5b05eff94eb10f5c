"""Rewriting stored steps and correcting what followed from them, for forgetting and merging."""

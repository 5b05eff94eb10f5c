"""Recall: the memories that a cue brings up, found by a text ranker and by spreading activation."""

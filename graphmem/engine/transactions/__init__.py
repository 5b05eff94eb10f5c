"""One space as handlers see it: a snapshot to read, or a draft to edit and commit."""

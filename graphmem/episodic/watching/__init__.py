"""Watching: what happens in a space, as it happens, from a cursor that outlives the watcher."""

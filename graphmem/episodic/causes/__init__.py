"""Why things happen and what usually does: causes and routines, learned from the history."""

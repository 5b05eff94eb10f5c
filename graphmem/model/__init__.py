"""Types, operations, settings and errors. Nothing here imports the rest of graphmem."""

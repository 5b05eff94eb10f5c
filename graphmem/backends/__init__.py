"""Backends run operations: in this process, on a server over HTTP, or after embedding their text."""

"""Remembering, fetching and correcting notes."""

from graphmem.facade.handle import Handle


class NoteMethods(Handle):
    pass

"""Experiences."""

from graphmem.facade.handle import Handle


class ReplayMethods(Handle):
    pass

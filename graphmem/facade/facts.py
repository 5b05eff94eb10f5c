"""Facts and the entity registry."""

from graphmem.facade.handle import Handle


class FactMethods(Handle):
    pass

"""Export and import."""

from graphmem.facade.handle import Handle


class TransferMethods(Handle):
    pass

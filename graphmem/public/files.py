from graphmem.model.transfer import Transferred

__all__ = ["Transferred"]

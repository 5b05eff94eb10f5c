from graphmem.model.prediction import Oddity

__all__ = ["Oddity"]

from graphmem.embedding import Embedder
from graphmem.model.notes import Note, Remembered

__all__ = ["Embedder", "Note", "Remembered"]

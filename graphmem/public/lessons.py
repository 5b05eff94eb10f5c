from graphmem.facade.controller import Controller
from graphmem.modules import DialogueModule, ModelError, OpenAICompatible
from graphmem.recall.scoring import memory_score

__all__ = ["Controller", "DialogueModule", "ModelError", "OpenAICompatible", "memory_score"]

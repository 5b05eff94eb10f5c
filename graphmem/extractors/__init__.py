"""Extractors, which find the entities and facts in text, and the types for writing your own."""

from graphmem.extractors.language_model import LanguageModelExtractor
from graphmem.extractors.protocol import Extraction, FoundEntity, FoundFact, Utterance

__all__ = ["Extraction", "FoundEntity", "FoundFact", "LanguageModelExtractor", "Utterance"]

# Tracebacks and `help` name a public class by the module that exports it.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__

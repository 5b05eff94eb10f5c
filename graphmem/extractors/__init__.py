"""Extractors, which find the entities and facts in text, and the types for writing your own."""

from graphmem.extractors.language_model import LanguageModelExtractor
from graphmem.extractors.protocol import Extraction, FoundEntity, FoundFact, Utterance

__all__ = ["Extraction", "FoundEntity", "FoundFact", "LanguageModelExtractor", "Utterance"]

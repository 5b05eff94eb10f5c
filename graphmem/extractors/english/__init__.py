"""The extractor for English that works on spaCy's parse."""

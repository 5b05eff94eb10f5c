"""Text indexing: tokenizer, analysis, names, dates, and a corpus with its inverted index."""

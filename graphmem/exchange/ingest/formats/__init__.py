"""The readers of each kind of file: logs, documents, bags, and other programs' data."""

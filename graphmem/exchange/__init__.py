"""Exchange: moving data between files and a space.

Open `ingest` for loading logs, bags and documents, and `transfer` for export and import.
"""

"""Ingestion: reading tables and JSON from files, and writing their rows into a space."""

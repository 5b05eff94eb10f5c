"""Reading logs, and export and import."""

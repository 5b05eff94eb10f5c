"""Maintenance: the periodic jobs that expire, summarise, consolidate, decay and thin."""

"""The reader: English to a `Query`, grounded in the names of one space."""

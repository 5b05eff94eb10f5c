"""Transactions: a handler reads a space through a snapshot, or edits a draft and commits it."""

"""Declining a question, which the reader and the executor both may do."""


class Declined(Exception):
    """Its message says why no answer is given, as a sentence without its full stop."""

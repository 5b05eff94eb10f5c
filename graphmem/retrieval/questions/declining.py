"""The exception by which the reader or the executor declines a question."""


class Declined(Exception):
    """Its message says why no answer is given, as a sentence without its full stop."""

"""The two exceptions that make `Space.run` run a handler again."""


class Stale(Exception):
    """Another worker's write has made the answer wrong, so it was dropped."""


class Unsaved(Exception):
    """Much of an index has never been saved, as after an upgrade or an import."""

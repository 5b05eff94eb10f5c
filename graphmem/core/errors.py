"""The exception classes, each with its error code and HTTP status."""

from typing import Any, ClassVar


class Error(Exception):
    """Base of every graphmem error.

    Args:
        message: What went wrong, and what to do about it.
        **details: Data for programs, kept as the dict `.details`.
    """

    code: ClassVar[str] = "error"
    status: ClassVar[int] = 500

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.details = details

    @property
    def committed(self) -> int:
        """How many items of a batch were stored before it failed; otherwise 0."""
        return int(self.details.get("committed", 0))


class InvalidInput(Error, ValueError):
    """The call is wrong as it stands, and nothing was written."""

    code, status = "invalid_input", 422


class Ambiguous(InvalidInput):
    """A label names several things where one is needed. Pass one of `candidates` instead."""

    code = "ambiguous"

    @property
    def candidates(self) -> list[str]:
        """The guid of each match, or its node id if it has no guid."""
        return list(self.details.get("candidates", []))


class TooLarge(InvalidInput):
    """The request's body is past the server's limit."""

    code, status = "too_large", 413


class NotFound(Error, LookupError):
    """The call needs something that the space doesn't hold."""

    code, status = "not_found", 404


class Conflict(Error):
    """The call contradicts what is stored, and nothing was written."""

    code, status = "conflict", 409


class Unauthorized(Error):
    """The password or API key is missing or wrong."""

    code, status = "unauthorized", 401


class Forbidden(Unauthorized):
    """The caller is known, but may not do this."""

    code, status = "forbidden", 403


class StoreUnavailable(Error):
    """The store can't be used now. Nothing was written, so retry."""

    code, status = "store_unavailable", 503


class RateLimited(StoreUnavailable):
    """The API key is past its request rate. Wait, then retry."""

    code, status = "rate_limited", 429


class OutcomeUnknown(Error):
    """The connection broke while committing. Resend with the same id, which is applied once."""

    code, status = "outcome_unknown", 503


def error_type(code: str, root: type[Error] = Error) -> type[Error]:
    """The class that has `code`, or `Error` for a code that this release doesn't know."""
    branches = [root]
    for branch in branches:
        if branch.code == code:
            return branch
        branches += branch.__subclasses__()
    return root

"""The driver's and the server's errors as ours, which say whether to retry."""

from neo4j import exceptions as failures

from graphmem.core.errors import Error, InvalidInput, OutcomeUnknown, StoreUnavailable, Unauthorized

Failure = failures.DriverError | failures.Neo4jError

# Neo4j blames the client for these, but they come of a shutdown, a timeout or an operator's choice.
_PASSING = (
    ".Terminated",
    ".LockClientStopped",
    ".TransactionTimedOut",
    ".TransactionTimedOutClientConfiguration",
    ".WriteOnReadOnlyAccessDatabase",
    ".AuthorizationExpired",
    ".InvalidBookmark",
)
# Neo4j calls these transient, but the same transaction would fail the same way.
_OUT_OF_MEMORY = (".MemoryPoolOutOfMemoryError", ".TransactionMemoryLimit", ".OutOfMemoryError")

_LOST = (failures.ServiceUnavailable, failures.SessionExpired, failures.ConnectionPoolError)
_MAX_CAUSE = 400


def is_lost(error: BaseException) -> bool:
    """The driver's other errors, such as those for a server that is too old, don't pass with time."""
    return isinstance(error, _LOST)


def may_have_landed(error: Failure) -> bool:
    """Of an error from COMMIT. A server can fail, or lose its lead, after it has logged the transaction."""
    if isinstance(error, failures.DriverError):
        return isinstance(error, failures.IncompleteCommit)
    return not isinstance(error, failures.ClientError) or _code(error).endswith(_PASSING)


def outcome_unknown(error: Failure, uri: str) -> OutcomeUnknown:
    if isinstance(error, failures.DriverError):
        return OutcomeUnknown(f"lost Neo4j at {uri} while committing; resend with the same id")
    return OutcomeUnknown(
        f"Neo4j at {uri} failed while committing ({_cause(error)}); "
        "check its log and whether its disk is full, then resend with the same id"
    )


def unreachable(error: BaseException, uri: str) -> str:
    if isinstance(error, failures.ConnectionPoolError):
        return f"Neo4j at {uri} doesn't answer, or every connection to it is busy ({_cause(error)}); retry"
    return f"can't reach Neo4j at {uri} ({_cause(error)}); check its address and that it runs, then retry"


def translated(error: Failure, uri: str, database: str | None) -> Error:
    """For an error after which nothing is written."""
    where, code, cause = f"Neo4j at {uri}", _code(error), _cause(error)
    if isinstance(error, failures.NotALeader | failures.WriteServiceUnavailable):
        return StoreUnavailable(
            f"{where} takes no writes now ({cause}); retry, and reach a cluster by neo4j://, not bolt://"
        )
    if is_lost(error):
        return StoreUnavailable(unreachable(error, uri))
    if code.endswith(_OUT_OF_MEMORY):
        return StoreUnavailable(f"{where} is out of memory ({cause}); write less at once, or raise its heap")
    if code.endswith(_PASSING) or isinstance(error, failures.TransientError):
        return StoreUnavailable(f"{where} can't do this now ({cause}); retry")
    if isinstance(error, failures.DatabaseError):
        return StoreUnavailable(f"{where} failed ({cause}); check its log and its disk, then retry")
    if code.endswith(".Security.Forbidden"):
        return Unauthorized(f"{where} refused ({cause}); graphmem's user needs write access, even to read")
    if code.endswith(".CredentialsExpired"):
        return Unauthorized(f"{where} wants its first password changed; do that in Browser or cypher-shell")
    if code.startswith("Neo.ClientError.Security."):
        return Unauthorized(
            f"{where} refused the user or password ({cause}); "
            "pass auth=, or set NEO4J_USERNAME and NEO4J_PASSWORD"
        )
    if code.endswith(".DatabaseNotFound"):
        missing = f"database {database!r}" if database else "home database for this user"
        return InvalidInput(f"{where} has no {missing}; pass database=, or set NEO4J_DATABASE")
    if code.endswith(".SyntaxError") or isinstance(error, failures.ConfigurationError):
        return Error(f"{where} can't run graphmem's queries ({cause}); it needs Neo4j 5.26 or later")
    return Error(f"{where} failed: {cause}")


def has_code(error: BaseException | None, *endings: str) -> bool:
    return _code(error).endswith(endings)


def _code(error: BaseException | None) -> str:
    return getattr(error, "code", None) or ""


def _cause(error: BaseException) -> str:
    if isinstance(error, failures.Neo4jError):
        # Further lines quote the query.
        return (error.message or str(error) or type(error).__name__).splitlines()[0]
    # Why routing failed is in the errors that it wraps, and why connecting failed is on the second line.
    if isinstance(error.__cause__, ExceptionGroup):
        return _cause(error.__cause__.exceptions[0])
    return " ".join(str(error).split())[:_MAX_CAUSE] or type(error).__name__

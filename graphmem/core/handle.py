"""The base of every class of public methods, and the connection that it sends operations through."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self, get_args

from graphmem.core.errors import InvalidInput
from graphmem.core.models import Model, Rows
from graphmem.core.operation import Backend, Operation, Q, R, Scope


class BackendWithEmbedder(Backend, Protocol):
    """What public methods need of an embedder, beyond what each operation declares."""

    def vector_of(self, scope: Scope, text: str) -> list[float] | None:
        """The text's embedding, or None if the space is used without an embedder."""

    def reembed(self, scope: Scope, embedder: object, progress: Callable[[int], object] | None) -> int:
        """Change the space's embedder and embed everything anew. Returns how many notes."""


class Send(Protocol):
    """The type of `Connection.send`."""

    def __call__(self, operation: Operation[Q, R], request: Q) -> R: ...


@dataclass
class Connection:
    """A backend, and the space and settings that go with every call to it."""

    backend: BackendWithEmbedder
    scope: Scope

    def send(self, operation: Operation[Q, R], request: Q) -> R:
        result = self.backend.call(operation, self.scope, request)
        while self.scope.warnings:
            warnings.warn(self.scope.warnings.pop(), stacklevel=3)
        return result

    def call(self, operation: Operation[Q, R], /, **fields: Any) -> R:
        """Checks the fields as the operation's request. Those that are None take its defaults."""
        given = {name: value for name, value in fields.items() if value is not None}
        return self.send(operation, operation.request(**given))

    def rows(self, operation: Operation[Q, list[R]], /, **fields: Any) -> Rows[R]:
        """As `call`, for an operation that answers with a list."""
        return Rows._of(get_args(operation.response)[0], self.call(operation, **fields))

    def with_scope(self, **changes: Any) -> Self:
        """The same backend, for another `space` or `timezone`."""
        return replace(self, scope=replace(self.scope, **changes))


class Handle:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def __repr__(self) -> str:
        return f"{type(self).__name__}(space={self._connection.scope.space!r})"


def connection_of(handle: Handle) -> Connection:
    """The one way in which other code of graphmem reaches behind a handle."""
    return handle._connection


def fields_of(value: Any) -> dict[str, Any]:
    """A model that the caller built, or a dict of its fields, as keywords."""
    if isinstance(value, Model):
        return value.model_dump(exclude_unset=True, warnings=False)
    if isinstance(value, Mapping) and all(isinstance(name, str) for name in value):
        return dict(value)
    raise InvalidInput(f"expected an object or a dict of its fields, not a {type(value).__name__}")

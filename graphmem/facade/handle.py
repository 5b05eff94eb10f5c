"""What every public method is built on."""

from collections.abc import Mapping
from typing import Any, get_args

from graphmem.model.base import Model, Rows
from graphmem.model.errors import InvalidInput
from graphmem.model.operation import Backend, Operation, Q, R, Scope


class Handle:
    def __init__(self, backend: Backend, scope: Scope) -> None:
        self._backend, self._scope = backend, scope

    def __repr__(self) -> str:
        return f"{type(self).__name__}(space={self._scope.space!r})"

    def _call(self, operation: Operation[Q, R], /, **fields: Any) -> R:
        """Checks the fields as the operation's request. Those that are None take its defaults."""
        given = {name: value for name, value in fields.items() if value is not None}
        return self._send(operation, operation.request(**given))

    def _rows(self, operation: Operation[Q, list[R]], /, **fields: Any) -> Rows[R]:
        return Rows._of(get_args(operation.response)[0], self._call(operation, **fields))

    def _send(self, operation: Operation[Q, R], request: Q) -> R:
        return self._backend.call(operation, self._scope, request)


def fields_of(value: Any) -> dict[str, Any]:
    """A model that the caller built, or a dict of its fields, as keywords."""
    if isinstance(value, Model):
        return value.model_dump(exclude_unset=True, warnings=False)
    if isinstance(value, Mapping) and all(isinstance(name, str) for name in value):
        return dict(value)
    raise InvalidInput(f"expected an object or a dict of its fields, not a {type(value).__name__}")

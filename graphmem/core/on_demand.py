"""Results whose fields are built when they are first read."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from graphmem.core.models import Model

_get, _set = object.__getattribute__, object.__setattr__


class OnDemand(Model):
    """A model that can put off building fields, and that behaves as any other.

    Whatever takes it whole, such as comparing, copying, pickling or serialising, asks for its `__dict__`.
    That builds the rest.
    """

    __slots__ = ("_builders",)

    @classmethod
    def _deferring(cls, builders: dict[str, Callable[[], Any]], **ready: Any) -> Self:
        """Each field is in `builders` or in `ready`, and is not checked."""
        made = cls.__new__(cls)
        _set(made, "__dict__", ready)
        _set(made, "__pydantic_fields_set__", {*ready, *builders})
        _set(made, "__pydantic_extra__", None)
        _set(made, "__pydantic_private__", None)
        _set(made, "_builders", builders)
        return made

    if not TYPE_CHECKING:

        def __getattribute__(self, name: str) -> Any:
            if name == "__dict__" and _builders_of(self):
                _set(self, "__dict__", {field: getattr(self, field) for field in type(self).model_fields})
                _set(self, "_builders", {})
            elif build := _builders_of(self).get(name):
                fields = _get(self, "__dict__")
                return fields[name] if name in fields else fields.setdefault(name, build())
            return _get(self, name)


def _builders_of(model: OnDemand) -> dict[str, Callable[[], Any]]:
    try:
        return _get(model, "_builders")  # type: ignore[no-any-return]
    except AttributeError:
        return {}

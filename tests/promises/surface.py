"""The public surface, as lines that each state one promise.

A later release may add lines, but must keep every line of the snapshots. After adding to the surface, run

    python -m tests.promises.surface

which adds the new lines and removes none.
"""

import ast
import dataclasses
import inspect
import typing
from enum import Enum
from pathlib import Path

from pydantic import BaseModel
from typer.main import get_command

import graphmem
from graphmem import extractors, modules, results
from graphmem.backends.local import LocalBackend
from graphmem.cli import app
from graphmem.integrations import langgraph, openai_agents
from graphmem_api.app import create_app

SNAPSHOTS = Path(__file__).parent / "snapshots"


def python_surface():
    """Exported names, and every type of ours that their signatures and fields lead to.

    A type that isn't exported goes by the path that first reaches it, such as `graphmem.Memory.facts`,
    so that its own name is no promise.
    """
    public = graphmem, modules, results, extractors, langgraph, openai_agents
    exported = [(m, name) for m in public for name in m.__all__]
    queue = [(f"{m.__name__}.{name}", getattr(m, name), m is not results) for m, name in exported]
    queue += [(f"graphmem.AsyncMemory.{name}", kind, False) for name, kind in _awaitable_parts()]
    seen = {id(thing) for _, thing, _ in queue}
    for path, thing, callers_build_it in queue:
        yield path
        reached = []
        if inspect.isclass(thing):
            yield from _class(path, thing, callers_build_it, reached)
        else:
            yield from _function(path, thing, reached)
        for its_path, kind in reached:
            if id(kind) not in seen:
                seen.add(id(kind))
                queue.append((its_path, kind, False))


def _awaitable_parts():
    """Such as `facts`. They are attributes of an instance, which no annotation leads to."""
    with graphmem.open(":memory:") as mem:
        parts = vars(graphmem.AsyncMemory(mem))
    return [(name, type(part)) for name, part in parts.items() if hasattr(part, "sync")]


def _class(path, kind, callers_build_it, reached):
    yield from (f"{path} is a {base.__name__}" for base in kind.__mro__[1:] if issubclass(base, Exception))
    if issubclass(kind, Enum):
        yield from (f"{path}.{member.name} = {member.value!r}" for member in kind)
    elif issubclass(kind, BaseModel):
        for position, (name, field) in enumerate(kind.model_fields.items()):
            yield f"{path}.{name}"
            if callers_build_it:
                yield f"{path}({name}) at {position}"
            if callers_build_it and not field.is_required():
                yield f"{path}({name}) is optional"
            if not (field.is_required() or field.default_factory or path.startswith("graphmem.results.")):
                yield f"{path}({name}) defaults to {field.default!r}"
            _reach(f"{path}.{name}", field.annotation, reached)
    elif dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"):
        yield from (f"{path}.{name}" for name in typing.get_type_hints(kind) if name[0] != "_")
        defaults = getattr(kind, "_field_defaults", {})
        yield from (f"{path}({name}) defaults to {value!r}" for name, value in defaults.items())
    elif callers_build_it and "__init__" in vars(kind):
        yield from _function(path, kind.__init__, reached)
    ours = [base for base in kind.__mro__ if base.__module__.startswith("graphmem")]
    for name, member in sorted({n: m for base in reversed(ours) for n, m in vars(base).items()}.items()):
        function = member.fget if isinstance(member, property) else getattr(member, "__func__", member)
        if name[0] != "_" and inspect.isfunction(function) and not name.startswith("model_"):
            yield f"{path}.{name}"
            yield from _function(f"{path}.{name}", function, reached)


def _function(path, function, reached):
    signature = inspect.signature(function)
    parameters = [p for p in signature.parameters.values() if p.name not in ("self", "cls")]
    for position, parameter in enumerate(parameters):
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            yield f"{path}({parameter.name})"
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            yield f"{path}({parameter.name}) at {position}"
        if parameter.default is not parameter.empty:
            yield f"{path}({parameter.name}) is optional"
            yield from _default(f"{path}({parameter.name})", parameter.default)
    required = [p.name for p in parameters if p.default is p.empty and "VAR" not in p.kind.name]
    yield f"{path} needs at most {required}"
    if inspect.iscoroutinefunction(function):
        yield f"{path} is awaitable"
    _reach(path, signature.return_annotation, reached)


def _default(path, value):
    """A model's fields are promised one by one, so that it may gain more."""
    if isinstance(value, BaseModel):
        for name, part in value:
            yield from _default(f"{path}.{name}", part)
    else:
        yield f"{path} defaults to {value.as_posix() if isinstance(value, Path) else value!r}"


def _reach(path, annotation, reached):
    kind = typing.get_origin(annotation) or annotation
    if inspect.isclass(kind) and kind.__module__.startswith("graphmem") and kind.__name__[0] != "_":
        reached.append((path, kind))
    for argument in typing.get_args(annotation):
        _reach(path, argument, reached)


def commands(command=None, path="graphmem"):
    """Every command and group, with its full name."""
    command = command or get_command(app)
    yield path, command
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{path} {name}")


def cli_surface():
    for path, command in commands():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        yield f"{path} needs at most {[p.name for p in command.params if p.required]}"
        yield from (f"{path} takes argument {position}" for position in range(len(arguments)))
        for option in (p for p in command.params if p not in arguments):
            yield from (f"{path} {flag}" for flag in [*option.opts, *option.secondary_opts])
            yield from _default(f"{path} {option.opts[0]}", option.default)


def openapi():
    settings = graphmem.Settings()
    backend = LocalBackend(":memory:", None, settings)
    try:
        options = {"keys": Path("no keys"), "require_keys": False, "rate_limit": 1, "embedding": backend}
        return create_app(backend, settings, **options).openapi()
    finally:
        backend.close()


def http_surface():
    """By path and not by the names of schemas, which are no promise."""
    document = openapi()

    def fields(where, schema, sending, within=()):
        if sending and "default" in schema:
            yield f"{where} defaults to {schema['default']!r}"
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            if name not in within:
                yield from fields(where, document["components"]["schemas"][name], sending, (*within, name))
            return
        yield from (f"{where} may be {value!r}" for value in schema.get("enum", []) if sending)
        if "type" in schema:
            yield f"{where} may be of type {schema['type']}" if sending else where
        if sending and "properties" in schema:
            yield f"{where} needs at most {schema.get('required', [])}"
        for name, member in schema.get("properties", {}).items():
            yield from fields(f"{where}.{name}", member, sending, within)
        parts = [*schema.get("anyOf", []), *schema.get("oneOf", []), *schema.get("prefixItems", [])]
        for part in (*parts, schema.get("items"), schema.get("additionalProperties")):
            if isinstance(part, dict):
                yield from fields(where, part, sending, within)

    for path, verbs in document["paths"].items():
        for verb, operation in verbs.items():
            route = f"{verb.upper()} {path.removeprefix('/v1/spaces/{space}/')}"
            parameters = operation.get("parameters", [])
            yield f"{route} needs at most {[p['name'] for p in parameters if p.get('required')]}"
            yield from (f"{route} {p['in']} {p['name']}" for p in parameters)
            for parameter in (p for p in parameters if "default" in p["schema"]):
                yield from _default(f"{route} query {parameter['name']}", parameter["schema"]["default"])
            for where, part, sending in [
                ("body", operation.get("requestBody", {}), True),
                ("answer", operation["responses"]["200"], False),
            ]:
                schema = part.get("content", {}).get("application/json", {}).get("schema", {})
                yield from fields(f"{route} {where}", schema, sending)


SURFACES = {"python": python_surface, "cli": cli_surface, "http": http_surface}


def promised(name):
    path = SNAPSHOTS / f"{name}.txt"
    return set(path.read_text(encoding="utf-8").splitlines()) if path.exists() else set()


def broken(promises, lines):
    """A caller may be asked for less than was promised, but never for more."""

    def needs(line):
        subject, found, names = line.partition(" needs at most ")
        return (subject, set(ast.literal_eval(names))) if found else None

    asked = list(filter(None, map(needs, lines)))

    def kept(line):
        promise = needs(line)
        return promise and any(subject == promise[0] and names <= promise[1] for subject, names in asked)

    return sorted(line for line in promises - set(lines) if not kept(line))


if __name__ == "__main__":
    SNAPSHOTS.mkdir(exist_ok=True)
    for name, surface in SURFACES.items():
        lines = sorted(promised(name) | set(surface()))
        (SNAPSHOTS / f"{name}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")

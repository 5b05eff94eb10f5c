"""Every public function, method and constructor documents its arguments and its result."""

import dataclasses
import inspect
import re
import typing

import pytest
from pydantic import BaseModel

import graphmem
from graphmem import extractors, modules, results


def public_members():
    """Functions, properties and constructors by name, from the exports and the types that they lead to."""
    exported = [
        getattr(module, name)
        for module in (graphmem, modules, results, extractors)
        for name in module.__all__
    ]
    with graphmem.open(":memory:") as mem:
        parts = [type(part) for part in vars(graphmem.AsyncMemory(mem)).values() if hasattr(part, "sync")]
    queue, found = [*exported, *parts], {}
    for thing in queue:
        members, annotations = {thing.__name__: thing}, []
        if inspect.isclass(thing):
            members = dict(members_of(thing))
            if thing in exported and has_constructor(thing):
                found[thing.__name__] = thing
            if issubclass(thing, BaseModel):
                annotations = [field.annotation for field in thing.model_fields.values()]
        found |= members
        annotations += [inspect.signature(function_of(m)).return_annotation for m in members.values()]
        queue += {kind for a in annotations for kind in our_types(a)} - set(queue)
    return found


def members_of(kind):
    for base in reversed([base for base in kind.__mro__ if base.__module__.startswith("graphmem")]):
        for name, member in vars(base).items():
            if not name.startswith(("_", "model_")) and inspect.isfunction(function_of(member)):
                yield f"{kind.__name__}.{name}", member


def has_constructor(kind):
    """One that was written by hand. Records are described by their fields."""
    generated = dataclasses.is_dataclass(kind) or typing.Protocol in kind.__bases__
    return "__init__" in vars(kind) and not generated


def function_of(member):
    return member.fget if isinstance(member, property) else getattr(member, "__func__", member)


def our_types(annotation):
    kind = typing.get_origin(annotation) or annotation
    if inspect.isclass(kind) and kind.__module__.startswith("graphmem") and kind.__name__[0] != "_":
        yield kind
    for argument in typing.get_args(annotation):
        yield from our_types(argument)


def section(doc, title):
    found = re.search(rf"^{title}:\n((?:    .+\n?)+)", doc, re.MULTILINE)
    return found[1] if found else ""


def problems(member):
    is_class = inspect.isclass(member)
    function = member.__init__ if is_class else function_of(member)
    doc = inspect.cleandoc(function.__doc__ or (is_class and member.__doc__) or "")
    if not doc:
        return ["has no docstring"]
    if isinstance(member, property):
        return []
    signature = inspect.signature(function)
    taken = [name for name in signature.parameters if name not in ("self", "cls")]
    described = re.findall(r"^    \*{0,2}(\w+): \S", section(doc, "Args"), re.MULTILINE)
    found = [f"doesn't describe {name}" for name in taken if name not in described]
    found += [f"describes {name}, which it doesn't take" for name in described if name not in taken]
    if signature.return_annotation is not None and not section(doc, "Returns"):
        found.append("has no Returns section")
    return found


def test_the_public_surface_is_documented():
    assert [f"{name} {p}" for name, member in public_members().items() for p in problems(member)] == []


def test_the_walk_reaches_every_kind_of_member():
    assert public_members().keys() >= {
        "open",
        "open_async",
        "Memory.observe",
        "Memory.facts",
        "Facts.add",
        "AsyncFacts.add",
        "WorkingMemory",
        "OpenAICompatible.from_environment",
        "Module.forward",
        "Rows.to_pandas",
    }


@pytest.mark.parametrize(
    ("doc", "expected"),
    [
        (None, ["has no docstring"]),
        ("Count.\n\nArgs:\n    text: Words.\n\nReturns:\n    How many.", []),
        ("Count.\n\nArgs:\n    text: Words.", ["has no Returns section"]),
        ("Count `text`.\n\nReturns:\n    text: How many.", ["doesn't describe text"]),
        (
            "Count.\n\nArgs:\n    text: Words.\n    k: Gone.\n\nReturns:\n    How many.",
            ["describes k, which it doesn't take"],
        ),
    ],
)
def test_a_gap_in_a_docstring_is_found(doc, expected):
    def count(text: str) -> int:
        return len(text)

    count.__doc__ = doc
    assert problems(count) == expected


def test_a_constructor_is_described_by_its_class():
    class Window:
        """A window."""

        def __init__(self, size: int) -> None:
            self.size = size

    assert problems(Window) == ["doesn't describe size"]
    Window.__doc__ = "A window.\n\nArgs:\n    size: How wide."
    assert problems(Window) == []

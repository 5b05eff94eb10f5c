"""Pickles name a class by its module, so public classes get names that don't change when files move."""

import sys
from collections.abc import Iterable
from types import ModuleType

from graphmem.core.settings import LessonSettings

# The modules that pickles of the first release name.
_FORMER_MODULES = (
    "model",
    *(f"model.{name}" for name in ("base", "context", "episodes", "errors", "facts", "graph", "kinds")),
    *(f"model.{name}" for name in ("layers", "learning", "lessons", "maintenance", "notes", "observation")),
    *(f"model.{name}" for name in ("prediction", "recall", "replay", "runs", "settings", "transfer")),
    *("model.upkeep", "model.world", "facade", "facade.facts", "facade.working_memory", "recall.scoring"),
)


def name_publicly(modules: Iterable[ModuleType]) -> None:
    """Has the classes that `modules` export say that they live there, and lets older pickles find them."""
    former = ModuleType("graphmem.pickling.former")
    vars(former)["LessonSettings"] = LessonSettings
    for module in modules:
        for name in module.__all__:
            if isinstance(exported := getattr(module, name), type):
                exported.__module__ = module.__name__
                setattr(former, name, exported)
    sys.modules.update({f"graphmem.{name}": former for name in _FORMER_MODULES})

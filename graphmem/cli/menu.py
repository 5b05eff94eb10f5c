"""The commands by name. Listing them imports none, and running one imports only its own module."""

import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from typer.core import TyperGroup
from typer.main import get_group

MENU = tomllib.loads(Path(__file__).with_name("commands.toml").read_text(encoding="utf-8"))


@cache
def commands_in(module: str) -> Mapping[str, Any]:
    """The commands that a module of this folder has added to its `commands`."""
    return get_group(import_module(f"graphmem.cli.{module}").commands).commands


class _Commands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        return commands_in(MENU[name][0])[name]

    def __iter__(self) -> Iterator[str]:
        return iter(MENU)

    def __len__(self) -> int:
        return len(MENU)


class Menu(TyperGroup):
    """The top level of `graphmem`."""

    def __init__(self, **options: Any) -> None:
        options["commands"] = _Commands()
        super().__init__(**options)

    def list_commands(self, ctx: Any) -> list[str]:
        return list(MENU)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        """As plain text, since loading Rich would take longer than all the rest."""
        self.format_usage(ctx, formatter)
        self.format_help_text(ctx, formatter)
        self.format_options(ctx, formatter)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in MENU.items()])

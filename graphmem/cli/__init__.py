"""The `graphmem` command."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from graphmem import __version__
from graphmem.cli.menu import Menu
from graphmem.core.errors import Error, InvalidInput

app = typer.Typer(
    cls=Menu,
    help="Episodic graph memory for robots, simulated agents, smart homes and LLM agents.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"graphmem {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    # Labels hold arrows, which the encoding of a pipe on Windows lacks.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Loading makes millions of objects and few cycles. By default, looking for those takes a third of its
    # time.
    gc.set_threshold(200_000)
    # Nor is there any gain in looking for them on the way out.
    atexit.register(gc.freeze)
    try:
        app(prog_name="graphmem")
    except BrokenPipeError:
        # Whoever reads our output has had enough. Keep Python from complaining as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (Error, OSError) as error:
        from graphmem.cli.common import remark

        remark(str(error))
        sys.exit(2 if isinstance(error, InvalidInput) else 1)

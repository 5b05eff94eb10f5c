"""The manual's examples run, what it shows exists, its links lead somewhere, and it leaves nothing out."""

import inspect
import pkgutil
import re
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import pytest
from typer.main import get_command

import graphmem
from graphmem.backends.local import operations
from graphmem.cli import app
from graphmem.core.handle import Handle

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FOR_DEVELOPERS = {"architecture.md", "benchmarks.md", "quality.md"}
OTHER_PROGRAMS_FLAGS = {"--batch", "--password", "--seed", "--small-disk"}
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def commands(command=None, path="graphmem"):
    """Every command and group, with its full name."""
    command = command or get_command(app)
    yield path, command
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{path} {name}")


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(examples(page)), encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S | re.M)
    for target, anchor in re.findall(r"\]\((?!\w+://)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / (target or page.name)
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []


def test_every_command_is_in_the_manual():
    page = (ROOT / "docs/cli.md").read_text(encoding="utf-8")
    assert [path for path, _ in commands() if f"`{path.removeprefix('graphmem ')}" not in page] == []


def test_every_exported_name_method_and_setting_is_in_the_manual():
    methods = [name for name in dir(graphmem.Memory) if name[0] != "_"]
    names = [*graphmem.__all__, *methods, *graphmem.Settings.model_fields]
    assert [name for name in names if not re.search(rf"[`.]{name}\b", MANUAL)] == []


def missing_names(text):
    """The dotted names, such as `mem.facts.add`, and the keywords of calls that the package lacks."""
    text = re.sub(r"\bgraphmem\.(db|grass)\b", "", text)
    with graphmem.open(":memory:") as mem:
        for name in sorted(set(re.findall(r"(?<![\w./])(?:graphmem|mem)(?:\.\w+)+", text))):
            try:
                attrgetter(name[4:])(mem) if name.startswith("mem.") else pkgutil.resolve_name(name)
            except (AttributeError, ImportError):
                yield name
        parts = [mem, graphmem, *(part for _, part in inspect.getmembers(mem) if isinstance(part, Handle))]
        for name, arguments in re.findall(r"`(?:[\w.]+\.)?(\w+)\(([^`]*)\)[^`]*`", text):
            functions = [
                getattr(part, name) for part in parts if inspect.isroutine(getattr(part, name, None))
            ]
            taken = [p for function in functions for p in inspect.signature(function).parameters.values()]
            if functions and all(p.kind is not p.VAR_KEYWORD for p in taken):
                shown = re.findall(r"(\w+)=", re.sub(r"\([^()]*\)", "", arguments))
                yield from (f"{name}({key}=)" for key in shown if key not in {p.name for p in taken})


def missing_flags(text):
    """The flags in code font that no command has, and those on a command's line that this command lacks."""
    flags = {
        path: {"--help"} | {flag for option in command.params for flag in option.opts + option.secondary_opts}
        for path, command in commands()
    }
    known = OTHER_PROGRAMS_FLAGS.union(*flags.values())
    yield from (flag for flag in re.findall(r"`(--[\w-]+)", text) if flag not in known)
    for line in re.findall(r"(?:^ *|`|\$\()(graphmem [a-z][^`|#)\n]*)", text, re.M):
        path = max((path for path in flags if f"{line} ".startswith(f"{path} ")), key=len)
        yield from (f"{path} {flag}" for flag in re.findall(r" (--[\w-]+)", line) if flag not in flags[path])


def missing_routes(text):
    """The routes in the manual's table of routes that the server lacks under that verb."""
    table = text[text.index("| Subject | `GET`") :].partition("\n\n")[0]
    served = {(op.verb, op.path) for op in operations()} | {("POST", "mcp")}
    for row in table.splitlines()[2:]:
        for verb, cell in zip(("GET", "POST", "PATCH"), row.split("|")[2:5], strict=True):
            yield from (f"{verb} {p}" for p in re.findall(r"`([^`]+)`", cell) if (verb, p) not in served)


def test_every_name_flag_and_route_that_the_manual_shows_exists():
    shown = "\n".join(p.read_text(encoding="utf-8") for p in PAGES if p.name not in FOR_DEVELOPERS)
    assert [*missing_names(shown), *missing_flags(shown), *missing_routes(shown)] == []


def test_a_name_flag_or_route_that_is_gone_is_noticed():
    text = "`mem.facts.drop`, `graphmem.Gone`, `recall(cue, deep=1)`, `--gone`, `graphmem stats --limit 1`"
    assert list(missing_names(text)) == ["graphmem.Gone", "mem.facts.drop", "recall(deep=)"]
    assert list(missing_flags(text)) == ["--gone", "graphmem stats --limit"]
    assert list(missing_routes("| Subject | `GET`\n|-|\n| Any | `ask` | `ask` | |")) == ["GET ask"]

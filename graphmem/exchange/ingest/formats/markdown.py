"""Cutting Markdown and plain text into sections that each fit a prompt, and finding their links."""

import posixpath
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from graphmem.core.normalisation import normalise
from graphmem.core.values import MAX_ITEMS
from graphmem.semantic.notes.schema import MAX_DOCUMENT_NAME, Section

MARKDOWN = (".md", ".markdown")
SUFFIXES = (*MARKDOWN, ".txt")
SECTION_CHARACTERS = 1_500
HEADING_CHARACTERS = 300

_FRONT_MATTER = re.compile(r"---\n(?:[\w-]+:.*\n(?:[ \t-].*\n)*?)+---\n")
_PARSER = MarkdownIt("commonmark").enable("table")


@dataclass
class _Block:
    """A paragraph, list, table or piece of code, under its path of headings."""

    heading: str
    text: str
    links: list[str] = field(default_factory=list)


def sections_of(text: str, name: str) -> list[Section]:
    """Cut at headings, and between blocks where a section is long. Each begins with its headings."""
    text = re.sub(r"\r\n?", "\n", text.lstrip("\ufeff"))
    blocks = _paragraphs(text) if name.lower().endswith(".txt") else _blocks(text, name)
    packed: list[_Block] = []
    for block in blocks:
        for piece in _pieces(block.text):
            last = packed[-1] if packed else None
            if last and last.heading == block.heading and len(last.text) + len(piece) < SECTION_CHARACTERS:
                last.text, last.links = f"{last.text}\n\n{piece}", last.links + block.links
            else:
                packed.append(_Block(block.heading, piece, block.links))
    return [
        Section(
            text=f"{block.heading}\n\n{block.text}".strip(),
            heading=block.heading or None,
            links=list(dict.fromkeys(block.links))[:MAX_ITEMS],
        )
        for block in packed
        if (block.heading + block.text).strip()
    ]


def _paragraphs(text: str) -> Iterator[_Block]:
    return (_Block("", paragraph.strip()) for paragraph in re.split(r"\n[ \t]*\n", text) if paragraph.strip())


def _blocks(text: str, name: str) -> Iterator[_Block]:
    if matter := _FRONT_MATTER.match(text):
        yield _Block("", matter[0].strip("-\n"))
        text = text[matter.end() :]
    lines, tokens = text.split("\n"), _PARSER.parse(text)
    starts = [at for at, token in enumerate(tokens) if token.level == 0 and token.map]
    path: dict[str, str] = {}
    bare: _Block | None = None
    for at, beyond in zip(starts, [*starts[1:], len(tokens)], strict=False):
        token, inner = tokens[at], [child for each in tokens[at:beyond] for child in each.children or ()]
        if token.type == "heading_open":
            # A heading with nothing under it is kept, unless it lives on above a deeper one.
            if bare and token.tag <= max(path):
                yield bare
            title = "".join(child.content or " " * child.type.endswith("break") for child in inner)
            path = {tag: above for tag, above in path.items() if tag < token.tag} | {token.tag: title}
            bare = _Block(_heading(path), "", _links(inner, name))
        elif token.type != "hr" and token.map:
            links = _links(inner, name) + (bare.links if bare else [])
            yield _Block(_heading(path), "\n".join(lines[slice(*token.map)]).rstrip(), links)
            bare = None
    if bare:
        yield bare


def _heading(path: dict[str, str]) -> str:
    return " ".join(" > ".join(filter(None, path.values())).split())[-HEADING_CHARACTERS:]


def _links(tokens: list[Token], name: str) -> list[str]:
    """The names of the documents that relative links lead to."""
    targets = (str(token.attrs["href"]) for token in tokens if token.type == "link_open")
    paths = (
        normalise("NFC", unquote(re.split("[#?]", target)[0])) for target in targets if ":" not in target
    )
    names = (
        posixpath.normpath(posixpath.join(posixpath.dirname(name), path))
        for path in paths
        if path.lower().endswith(SUFFIXES) and not path.startswith("/")
    )
    return [each for each in names if len(each) <= MAX_DOCUMENT_NAME and each.isprintable()]


def _pieces(text: str) -> list[str]:
    """A block that is too long is cut between lines, and a line between words."""
    if len(text) <= SECTION_CHARACTERS:
        return [text]
    pieces = [""]
    for line in text.split("\n"):
        for part in [line] if len(line) <= SECTION_CHARACTERS else textwrap.wrap(line, SECTION_CHARACTERS):
            if pieces[-1] and len(pieces[-1]) + len(part) >= SECTION_CHARACTERS:
                pieces.append("")
            pieces[-1] += f"{part}\n"
    return [piece.rstrip() for piece in pieces if piece.strip()]

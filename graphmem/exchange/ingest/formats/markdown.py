"""Cutting Markdown and plain text into sections that each fit a prompt, and finding their links."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any
from urllib.parse import unquote

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from graphmem.core.normalisation import normalise
from graphmem.core.values import MAX_ITEMS, MAX_LABEL
from graphmem.semantic.notes.schema import MAX_DOCUMENT_NAME, Section

MARKDOWN = (".md", ".markdown")
SUFFIXES = (*MARKDOWN, ".txt")
SECTION_CHARACTERS = 1_500
HEADING_CHARACTERS = 300
MOST_TAGS = 50
# Longer front matter is kept as text, but isn't searched for tags.
PARSED_MATTER_CHARACTERS = 8_000

_MATTER_OPENS = re.compile(r"---[ \t]*\n(?=[\w-][\w -]{0,80}:\s)")
_MATTER_ENDS = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_WIKILINK = re.compile(r"\[\[([^\[\]|#^\n]{1,240})(?:[|#^][^\[\]\n]{0,500})?\]\]")
_ATTACHMENT = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|bmp|pdf|mp[34]|wav|m4a|ogg|webm|mov|canvas)$")
_WRAPPED = re.compile(rf"\S.{{0,{SECTION_CHARACTERS - 1}}}(?<=\S)(?!\S)|\S{{1,{SECTION_CHARACTERS}}}")
# A table is read as a paragraph. The rule for tables makes a token of each cell, even of those left out.
_PARSER = MarkdownIt("commonmark")


@dataclass
class _Block:
    """A paragraph, list, table or piece of code, under its path of headings."""

    heading: str
    text: str
    links: list[str] = field(default_factory=list)


class Vault:
    """The documents among which a wikilink such as [[Plumber]] is looked for."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._by_ending: dict[str, str] = {}
        for name in sorted(names, key=len):
            parts = posixpath.splitext(name)[0].casefold().split("/")
            for first in range(len(parts)):
                self._by_ending.setdefault("/".join(parts[first:]), name)

    def find(self, target: str, origin: str) -> str:
        """The one beside `origin`, else the one with the shortest path, else a name for a future one."""
        stem = target.removesuffix(".md")
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(origin), stem))
        return self._by_ending.get(beside.casefold()) or self._by_ending.get(stem.casefold(), f"{beside}.md")


def sections_of(text: str, name: str, vault: Vault | None = None) -> list[Section]:
    """Cut at headings, and between blocks where a section is long. Each begins with its headings."""
    text, tags = re.sub(r"\r\n?", "\n", text.lstrip("\ufeff")), list[str]()
    if name.lower().endswith(".txt"):
        blocks: Iterable[_Block] = _paragraphs(text)
    else:
        matter, text = _split_front_matter(text)
        tags = _tags(matter)
        blocks = chain(_cut("", matter), _Reader(name, vault or Vault()).blocks(text))
    packed: list[_Block] = []
    for block in blocks:
        last = packed[-1] if packed else None
        if last and last.heading == block.heading and len(last.text) + len(block.text) < SECTION_CHARACTERS:
            last.text, last.links = f"{last.text}\n\n{block.text}".strip("\n"), last.links + block.links
        else:
            packed.append(block)
    return [
        Section(
            text=f"{block.heading}\n\n{block.text}".strip(),
            heading=block.heading or None,
            links=list(dict.fromkeys(block.links))[:MAX_ITEMS],
            tags=tags,
        )
        for block in packed
        if (block.heading + block.text).strip()
    ]


def _paragraphs(text: str) -> Iterator[_Block]:
    return (block for paragraph in re.split(r"\n[ \t]*\n", text) for block in _cut("", paragraph.strip()))


def _cut(heading: str, text: str) -> list[_Block]:
    return [_Block(heading, piece) for piece in _pieces(text) if piece.strip()]


def _split_front_matter(text: str) -> tuple[str, str]:
    opens = _MATTER_OPENS.match(text)
    ends = opens and _MATTER_ENDS.search(text, opens.end())
    return (text[opens.end() : ends.start()].rstrip(), text[ends.end() :]) if opens and ends else ("", text)


def _tags(matter: str) -> list[str]:
    try:
        # This loader makes only strings, lists and dicts.
        fields = yaml.load(matter, yaml.BaseLoader) if len(matter) <= PARSED_MATTER_CHARACTERS else None
    except (yaml.YAMLError, RecursionError, ValueError):
        return []
    given = (fields.get("tags") or fields.get("tag") or []) if isinstance(fields, dict) else []
    listed = re.split("," if "," in given else r"\s+", given) if isinstance(given, str) else given
    tags = (tag.strip().lstrip("#") for tag in listed if isinstance(tag, str))
    return list(dict.fromkeys(t for t in tags if t.strip() and t.isprintable() and len(t) <= MAX_LABEL))[
        :MOST_TAGS
    ]


class _Reader:
    """Reads one document's Markdown, and drops none of its lines but rules."""

    def __init__(self, name: str, vault: Vault) -> None:
        self._name, self._vault = name, vault
        # Where the parser keeps the definitions of reference links.
        self._environment: dict[str, Any] = {}

    def blocks(self, text: str) -> Iterator[_Block]:
        lines, tokens = text.split("\n"), _PARSER.parse(text, self._environment)
        starts = [at for at, token in enumerate(tokens) if token.level == 0 and token.map]
        path: dict[str, str] = {}
        bare: _Block | None = None
        done = 0
        for at, beyond in pairwise([*starts, len(tokens)]):
            token, inner = tokens[at], [child for each in tokens[at:beyond] for child in each.children or ()]
            first, last = token.map or (done, done)
            # The definitions of reference links have no token.
            yield from _cut(_heading(path), "\n".join(lines[done:first]).strip())
            source, done = "\n".join(lines[first:last]).rstrip(), last
            is_heading = token.type == "heading_open"
            title = "".join(
                child.content or " " * child.type.endswith("break") for child in inner * is_heading
            )
            if is_heading and len(title) <= HEADING_CHARACTERS:
                path, above = {t: h for t, h in path.items() if t < token.tag} | {token.tag: title}, path
                # A heading with nothing under it is kept, unless it lives on above a deeper one.
                if bare and (token.tag <= max(above) or not _heading(path).startswith(bare.heading)):
                    yield bare
                bare = _Block(_heading(path), "", self._links(inner))
                if any(child.type in ("link_open", "image") for child in inner):
                    yield from self._linked(_heading(path), source, inner)
                    bare = None
            elif token.type != "hr":
                blocks = self._linked(_heading(path), source, inner)
                if bare and blocks:
                    blocks[0].links, bare = blocks[0].links + bare.links, None
                yield from blocks
        yield from [bare] if bare else ()
        yield from _cut(_heading(path), "\n".join(lines[done:]).strip())

    def _linked(self, heading: str, source: str, inner: list[Token]) -> list[_Block]:
        """The block's pieces, each with its own links."""
        blocks, links = _cut(heading, source), self._links(inner)
        if len(blocks) > 1 and (known := set(links)):
            for block in blocks:
                own = self._links(_PARSER.parseInline(block.text, self._environment)[0].children or [])
                block.links = [link for link in own if link in known]
            # Those that a cut has gone through.
            found = {link for block in blocks for link in block.links}
            links = [link for link in links if link not in found]
        if blocks:
            blocks[0].links += links
        return blocks

    def _links(self, tokens: list[Token]) -> list[str]:
        """The names of the documents that relative links and wikilinks lead to."""
        targets = dict.fromkeys(str(token.attrs["href"]) for token in tokens if token.type == "link_open")
        paths = (unquote(re.split("[#?]", target)[0]) for target in targets if ":" not in target)
        names = [
            posixpath.normpath(posixpath.join(posixpath.dirname(self._name), normalise("NFC", path)))
            for path in paths
            if path.lower().endswith(SUFFIXES) and not path.startswith("/")
        ]
        names += [
            self._vault.find(normalise("NFC", target.strip()), self._name)
            for token in tokens
            if token.type == "text"
            for target in _WIKILINK.findall(token.content)
            if target.strip() and not _ATTACHMENT.search(target.lower())
        ]
        return [each for each in names if len(each) <= MAX_DOCUMENT_NAME and each.isprintable()]


def _heading(path: dict[str, str]) -> str:
    return " ".join(" > ".join(filter(None, path.values())).split())[-HEADING_CHARACTERS:]


def _pieces(text: str) -> list[str]:
    """A block that is too long is cut between lines, and a line between words."""
    if len(text) <= SECTION_CHARACTERS:
        return [text]
    pieces = [""]
    for line in text.split("\n"):
        for part in [line] if len(line) <= SECTION_CHARACTERS else _WRAPPED.findall(line):
            if pieces[-1] and len(pieces[-1]) + len(part) >= SECTION_CHARACTERS:
                pieces.append("")
            pieces[-1] += f"{part}\n"
    return [piece.rstrip() for piece in pieces if piece.strip()]

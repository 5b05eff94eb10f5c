"""Request and result types of a prompt's context, and their operations."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from html import escape
from typing import Annotated, Any, Literal, Self, overload

from pydantic import (
    Field,
    computed_field,
    model_validator,
)

from graphmem.core.models import Model, Request
from graphmem.core.operation import Embeds, Operation
from graphmem.core.times import Time
from graphmem.core.values import (
    MAX_BATCH,
    MAX_K,
    MAX_TEXT,
    Count,
    Id,
    Label,
    Properties,
    Share,
    Vector,
)

RELEVANT_LINES, MIN_RELEVANCE = 25, 0.25
# The labels of the profile's facts.
GUESS, STATED = "guess", "fact"

Section = Literal["profile", "lessons", "relevant", "recent"]
HEADINGS: dict[Section, str] = {
    "profile": "User Profile",
    "lessons": "Lessons Learned",
    "relevant": "Relevant Context",
    "recent": "Recent Messages",
}
_HEADING = re.compile(rf"(?<!#)(?<!# )#[# ]*(?=(?:{'|'.join(HEADINGS.values())})\b)", re.IGNORECASE)

# Control characters steer a terminal, and the marks of direction reorder what a reader sees.
_STEERING = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def one_line(text: str) -> str:
    """Text that can start neither a line nor a section of its own, nor steer a terminal."""
    return _HEADING.sub("", " ".join(_STEERING.sub(" ", text).split()))


class ContextPart(Model):
    """One line. `label` is a lesson's tags, a memory's layer, a fact's kind or a speaker."""

    _brief = ("id", "section", "text")

    id: str | None
    section: Section
    text: str
    label: str = ""
    score: float = 0.0
    time: datetime | None = None
    actor: str | None = None
    message: dict[str, Any] | None = None
    space: str | None = Field(default=None, description="Where it comes from, if spaces were shared")

    @property
    def line(self) -> str:
        """The part as one Markdown list item, as it appears in `Context.text`."""
        label, text = one_line(re.sub(r"[\[\]#]", " ", self.label)), one_line(self.text)
        if self.section == "recent":
            return f"- {label}: {text}"
        label = f"{label} in {self.space}" if self.space else label
        is_fact = self.section == "profile" and self.label in (GUESS, STATED)
        if (self.section == "relevant" or is_fact) and self.time is not None:
            speaker = f" {one_line(re.sub('#', ' ', self.actor))}" if self.actor else ""
            text = f"{self.time.date().isoformat()}{speaker}: {text}"
        # A list item that starts with "#" is a heading in Markdown.
        return f"- [{label}] {text}" if label else "- " + re.sub("^#", r"\\#", text)


def render(parts: Iterable[ContextPart]) -> str:
    lines: dict[Section, list[str]] = {section: [] for section in HEADINGS}
    for part in parts:
        lines[part.section].append(part.line)
    return "\n\n".join("\n".join([f"# {HEADINGS[name]}", *own]) for name, own in lines.items() if own)


class Context(Model):
    """What fitted the budget. `dropped` counts the parts that didn't."""

    _brief = ("tokens", "dropped", "text")

    parts: list[ContextPart]
    tokens: int = 0
    dropped: int = 0
    warning: str | None = Field(default=None, description="What was passed over in the messages")

    @property
    def profile(self) -> list[ContextPart]:
        """The parts under "User Profile"."""
        return self._in("profile")

    @property
    def lessons(self) -> list[ContextPart]:
        """The parts under "Lessons Learned"."""
        return self._in("lessons")

    @property
    def relevant(self) -> list[ContextPart]:
        """The parts under "Relevant Context"."""
        return self._in("relevant")

    @property
    def recent(self) -> list[ContextPart]:
        """The parts under "Recent Messages"."""
        return self._in("recent")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        """The sections under their headings. An empty section is left out."""
        return render(self.parts)

    @property
    def system_prompt(self) -> str:
        """What is remembered, for a system message: `text` without the recent messages."""
        return render(part for part in self.parts if part.section != "recent")

    def as_messages(self) -> list[dict[str, Any]]:
        """Give the context as messages for the Chat Completions API.

        Returns:
            A system message of what is remembered, if anything is, then the recent messages in their own
            roles.
        """
        known = self.system_prompt
        turns = [dict(part.message) for part in self.recent if part.message]
        # An API refuses the result of a call that the budget has dropped.
        while turns and turns[0]["role"] == "tool":
            del turns[0]
        return [{"role": "system", "content": known}, *turns] if known else turns

    @overload
    def add_lessons(self, prompt: str) -> str: ...
    @overload
    def add_lessons(self, prompt: list[dict[str, Any]]) -> list[dict[str, Any]]: ...
    def add_lessons(self, prompt: str | Sequence[Mapping[str, Any]]) -> str | list[dict[str, Any]]:
        """Add only the lessons to a prompt of your own.

        Args:
            prompt: A text, or a list of messages. It is not changed.

        Returns:
            The text with the lessons after it, or a copy of the messages with the lessons in the leading
            system or developer message. A system message is inserted if there is none.
        """
        section = render(self.lessons)
        if isinstance(prompt, str):
            return "\n\n".join(text for text in (prompt, section) if text)
        messages = [dict(message) for message in prompt]
        first = messages[0] if messages else {}
        if first.get("role") in ("system", "developer") and isinstance(first.get("content"), str):
            first["content"] = self.add_lessons(first["content"])
        elif section:
            messages.insert(0, {"role": "system", "content": section})
        return messages

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.text)}</pre>"

    def _in(self, section: Section) -> list[ContextPart]:
        return [part for part in self.parts if part.section == section]


class BuildContext(Request):
    query: Annotated[str, Field(max_length=MAX_TEXT)] = ""
    messages: Annotated[list[Properties], Field(max_length=MAX_BATCH)] | None = None
    pending_call: Label | Properties | None = Field(default=None, description="A tool call, or a tool's name")
    stream: Id | None = None
    budget: Count | None = Field(default=None, description="In tokens")
    fit: bool = Field(default=True, description="False returns every candidate, for a counter of your own")
    now: Time | None = None
    vector: Vector | None = None
    embedder: Label | None = None
    session: Id | None = Field(
        default=None, description="The stream of the recent messages; it hides no other"
    )
    asker: Label | None = Field(default=None, description="The actor that 'I' means")
    k: int = Field(default=RELEVANT_LINES, ge=0, le=MAX_K, description="The most recalled lines")
    min_relevance: Share = Field(default=MIN_RELEVANCE, description="What is less relevant is left out")
    profile: bool = Field(default=True, description="False recalls profile notes like any other")

    @model_validator(mode="after")
    def _sees_its_session(self) -> Self:
        if self.session and self.stream not in (None, self.session):
            raise ValueError("stream hides every other stream, the session too; give only one of the two")
        return self


class Situation(Request):
    """What an agent is doing, as far as lessons care. Words are checksums of their stems."""

    tool: str | None = None
    tools_used: list[str] = Field(default_factory=list)
    failed: list[str] = Field(default_factory=list, description="The keys of failures that have happened")
    query: list[int] = Field(default_factory=list)
    talk: list[int] = Field(default_factory=list)
    arguments: list[int] = Field(default_factory=list)
    commands: list[int] | None = Field(default=None, description="Checksums of what the pending call runs")


class MatchLessons(Request):
    situation: Situation
    limit: Count
    stream: Id | None = None
    now: Time | None = None


CONTEXT: Operation[BuildContext, Context] = Operation(
    "context",
    "POST",
    "context",
    BuildContext,
    Context,
    "read",
    "Build the context for a prompt",
    Embeds.REQUEST,
)
MATCH_LESSONS: Operation[MatchLessons, list[ContextPart]] = Operation(
    "match_lessons",
    "POST",
    "lessons/match",
    MatchLessons,
    list[ContextPart],
    "read",
    "Lessons for another space",
)

"""The `Extractor` protocol, what an extractor is given, and what it finds."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Annotated, Protocol, Self

from pydantic import Field, model_validator

from graphmem.core.models import Model, Request
from graphmem.core.times import Time
from graphmem.core.values import MAX_ITEMS, Count, Label, Share, fold_name

# Speakers who voice a program, whose "I" is nobody and whose words are no facts about anyone.
PROGRAMS = frozenset({"assistant", "ai", "bot", "system", "tool", "developer", "model"})


class Utterance(Model):
    """A note's text, with what the space knows that bears on it."""

    text: str
    speaker: str | None = None
    time: datetime
    names: list[str] = Field(default_factory=list, description="The known entities that it names")
    facts: list[tuple[str, str, str]] = Field(default_factory=list, description="What holds of them")


class FoundEntity(Request):
    """Something that a text names. It becomes an entity, unless one has that name or alias."""

    name: Label
    category: Label | None = None


class FoundFact(Request):
    """What the characters from `start` up to `end` say. An object that is no entity is kept as a literal."""

    subject: Label
    relation: Label
    object: Label | None = Field(description="Null, with `ended`, ends whichever single value holds")
    start: Count
    end: Count
    confidence: Annotated[Share, Field(gt=0)] = 0.8
    time: Time | None = Field(default=None, description="When it began or ended; by default, the text's time")
    ended: bool = Field(default=False, description="The text says that it holds no longer")
    denied: bool = Field(default=False, description="The text says that it isn't so, nor that it ever was")

    @model_validator(mode="after")
    def _names_what_it_claims(self) -> Self:
        if self.object is None and not self.ended:
            raise ValueError("only a fact that has ended can do without an object")
        return self


class Extraction(Request):
    """All that was found in one text."""

    entities: list[FoundEntity] = Field(default_factory=list, max_length=MAX_ITEMS)
    facts: list[FoundFact] = Field(default_factory=list, max_length=MAX_ITEMS)


class Extractor(Protocol):
    """Finds entities and facts in texts: any object with `extract`."""

    def extract(self, texts: Sequence[Utterance]) -> Iterable[Extraction]:
        """Read texts. It runs in the caller's process, while the store is not locked.

        Args:
            texts: Up to 256 notes, oldest first.

        Returns:
            An `Extraction`, or a dict of its fields, for each text in order.
        """


def is_program(said: Utterance) -> bool:
    """What a program says is advice, and its headings and code would pass for names."""
    return fold_name(said.speaker or "") in PROGRAMS

"""Request and result types of extraction, and its operations."""

from typing import Annotated

from pydantic import Field

from graphmem.core.models import Model, Request
from graphmem.core.operation import Operation
from graphmem.core.values import Count, Id
from graphmem.extractors.protocol import Extraction, Utterance

PAGE_NOTES = 256


class FromCursor(Request):
    cursor: Count = Field(default=0, description="0, or what the last answer gave")
    limit: Annotated[int, Field(ge=0, le=PAGE_NOTES)] = PAGE_NOTES


class Unextracted(FromCursor):
    note: Id | None = Field(default=None, description="Only this one")


class Unread(Utterance):
    note_id: str
    digest: str = Field(description="Of its text, which may be corrected meanwhile")


class UnreadPage(Model):
    notes: list[Unread]
    cursor: int
    end: int = Field(description="The cursor that lies past every note there is now")


class NoteExtraction(Request):
    note_id: Id
    digest: Id
    found: Extraction


class Extractions(Request):
    notes: list[NoteExtraction] = Field(max_length=PAGE_NOTES)


class Extracted(Model):
    """What an extractor did."""

    notes: int = Field(default=0, description="How many it read")
    facts: int = Field(default=0, description="How many times they state or end one")


class ExtractedPage(Extracted):
    failed: int = 0
    cause: str | None = Field(default=None, description="Of the last failure")
    cursor: int | None = Field(default=None, description="Null once there is no more to do")


UNEXTRACTED: Operation[Unextracted, UnreadPage] = Operation(
    "unextracted_notes",
    "POST",
    "notes/unextracted",
    Unextracted,
    UnreadPage,
    "read",
    "Notes that no extractor has read",
)
ADD_EXTRACTIONS: Operation[Extractions, Extracted] = Operation(
    "add_extractions",
    "POST",
    "notes/extractions",
    Extractions,
    Extracted,
    "write",
    "Store what an extractor found",
)
EXTRACT: Operation[FromCursor, ExtractedPage] = Operation(
    "extract",
    "POST",
    "extract",
    FromCursor,
    ExtractedPage,
    "write",
    "Run the extractor on a page of older notes",
)

"""The operations by which vectors, which are made above the backend, reach the notes that lack them."""

from typing import Annotated

from pydantic import Field

from graphmem.model.base import Model, Request
from graphmem.model.errors import Conflict
from graphmem.model.operation import Operation
from graphmem.model.values import MAX_DIMENSIONS, MAX_ITEMS, Id, Label, Vector

# What a space records when its first vector comes without an embedder's name.
OWN_VECTORS = "own vectors"


def other_embedder(space: str, recorded: str, given: str) -> Conflict:
    option = "minilm" if given == "minilm" else "MODULE:OBJECT"
    return Conflict(
        f"space {space!r} was embedded with {recorded!r}, not {given!r}; open it as it was, or re-embed it "
        f"with `graphmem reembed --space {space} --embedder {option}` or `mem.reembed(embedder)`"
    )


class EmbedderChoice(Request):
    embedder: Label
    dimensions: int = Field(ge=1, le=MAX_DIMENSIONS)


class OfEmbedder(Request):
    embedder: Label


class Unembedded(Model):
    """A note that has no vector, in the parts that get one each."""

    note_id: str
    digest: str = Field(description="Of its text, so that a vector for text since corrected is dropped")
    parts: list[str]


class NoteVectors(Request):
    note_id: Id
    digest: Id
    vectors: Annotated[list[Vector], Field(min_length=1, max_length=2 * MAX_ITEMS)]


class NewVectors(OfEmbedder):
    notes: Annotated[list[NoteVectors], Field(max_length=MAX_ITEMS)]


SET_EMBEDDER: Operation[EmbedderChoice, None] = Operation(
    "set_embedder", "POST", "embedder", EmbedderChoice, None, "write", "Change embedder, and void the vectors"
)
UNEMBEDDED_NOTES: Operation[OfEmbedder, list[Unembedded]] = Operation(
    "unembedded_notes",
    "POST",
    "notes/unembedded",
    OfEmbedder,
    list[Unembedded],
    "read",
    "Some notes without vectors",
)
ADD_NOTE_VECTORS: Operation[NewVectors, int] = Operation(
    "add_note_vectors", "POST", "notes/vectors", NewVectors, int, "write", "Give notes their vectors"
)

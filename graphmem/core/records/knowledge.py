"""Notes, facts and experiences."""

from typing import Any

from msgspec import Struct, field

from graphmem.core.memory_types import layer_of
from graphmem.core.records.base import NOWHERE, Node, Record
from graphmem.core.records.things import Pose
from graphmem.core.times import LATEST


class NoteRecord(Node, tag="note", kw_only=True):
    shown = ("text", "actor", "stream", "memory_type", "layer", "importance", "tags", "access_count")
    shown_times = ("time", "last_accessed_at")

    text: str
    time: int
    actor: str | None = None
    stream: str | None = None
    stream_number: int = NOWHERE
    # The step that observed it, if one did, and from where.
    step: int = NOWHERE
    pose: Pose | None = None
    about: list[int] = field(default_factory=list)
    memory_type: str = "episodic"
    # That of the observation that made it.
    surprise: float = 0.0
    importance: float = 0.5
    tags: list[str] = field(default_factory=list)
    access_count: int = 0
    last_accessed_at: int | None = None
    # Signed bytes: one vector, or one for each part. It counts only in the embedding that made it.
    vector: bytes | None = None
    embedding: int = 0
    # What the capability that wrote it needs to keep, such as a lesson's evidence.
    private: dict[str, Any] = field(default_factory=dict)
    key: str | None = None
    # When a later note took its key. It is after `time`, so a note that ends after it starts is history.
    replaced_at: int | None = None
    # Whether an extractor has read its present text, and the ids of the `Claims` that hold what that found.
    extracted: bool = False
    claimed: list[str] = field(default_factory=list)

    @property
    def layer(self) -> str:
        return layer_of(self.memory_type).value

    def span(self) -> tuple[int, int, int]:
        return self.time, self.time if self.replaced_at is None else self.replaced_at, self.stream_number


class Statement(Struct, array_like=True, frozen=True):
    """One telling of a fact. It speaks from `since` on, until its own end or the next statement."""

    since: int
    # Of two statements with one `since`, the one that arrived later wins.
    order: int
    until: int | None = None


class Source(Struct, array_like=True, frozen=True):
    """The words of a note from which a fact was extracted."""

    note: int
    note_id: str
    start: int
    quote: str


class FactRecord(Node, tag="fact", kw_only=True):
    """One unbroken interval in which a proposition held. It was learned at `created_at`."""

    shown = ("relation", "value", "confidence", "retired")
    shown_times = ("since", "until")

    subject: int
    relation: str
    # The object is an entity's seq, or else the literal `value`.
    object: int = NOWHERE
    value: str | bool | int | float | None = None
    confidence: float = 1.0
    # The repeats are kept, so that a late arrival can fall between two of them.
    statements: list[Statement]
    since: int
    until: int | None = None
    retired: bool = False
    # The embedder's vector of the sentence, which counts only while `embedding` is the space's.
    vector: bytes | None = None
    embedding: int = 0
    # Only a guess has sources. It follows from `Claims`, and is no part of the timelines of stated facts.
    sources: list[Source] = field(default_factory=list)

    def span(self) -> tuple[int, int, int]:
        return self.since, LATEST if self.until is None else self.until, NOWHERE


class FactClaim(Struct, array_like=True, frozen=True):
    """What the characters `start` to `end` of a note say: that a fact holds from `time` on, or ends then."""

    # NOWHERE where the caller has ended a guess.
    note: int
    start: int
    end: int
    # With neither, it ends whichever value holds.
    object: int
    value: str | None
    time: int
    ends: bool
    confidence: float


class Claims(Record, tag="claims", kw_only=True):
    """All that notes claim of one subject and relation, or of one `value` of it, whether or not it holds."""

    subject: int
    relation: str
    claims: list[FactClaim]
    # An entity's seq, or a folded text.
    value: int | str | None = None


class SingleValued(Record, tag="single_valued", kw_only=True):
    """A declaration. Its id is a digest of the relation, whose name lives only in facts."""

    resident = True

    # False where a relation that is single-valued by default has been declared not to be.
    holds: bool = True


class ExperienceRecord(Node, tag="experience", kw_only=True):
    shown = ("agent_id", "timestamp", "reward", "is_terminal", "priority")

    agent_id: int
    timestamp: int
    state: dict[str, Any] = field(default_factory=dict)
    action: dict[str, Any] = field(default_factory=dict)
    next_state: dict[str, Any] = field(default_factory=dict)
    reward: float
    is_terminal: bool = False
    priority: float = 0.0

"""Request and result types of facts and patterns, and their operations."""

import re
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, RootModel, StrictBool, StrictInt, model_validator

from graphmem.core.batches import one_or_list
from graphmem.core.models import Model, Request, Rows
from graphmem.core.operation import ById, Embeds, Operation
from graphmem.core.records import NOWHERE
from graphmem.core.times import Time
from graphmem.core.values import (
    DEFAULT_K,
    MAX_ITEMS,
    MAX_K,
    Count,
    Finite,
    Id,
    Label,
    Properties,
    Share,
    Text,
    Vector,
    plain,
)
from graphmem.semantic.facts.pattern_text import read_pattern
from graphmem.semantic.notes.schema import OfEmbedder

MAX_PATTERNS = 16
MAX_QUERY = 20_000
MATRIX_PAGE = 4_000

_VARIABLE = re.compile(r"\?\w*")

Scalar = str | bool | int | float


def is_variable(term: object) -> bool:
    return term is None or (isinstance(term, str) and _VARIABLE.fullmatch(term) is not None)


def _term(value: Any) -> Any:
    if isinstance(value, EntityId | Literal | dict):
        return value
    value = plain(value)
    if isinstance(value, list):
        raise ValueError("a list is no term; state one fact for each of its items")
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise ValueError("an integer must fit in 64 bits; wrap its digits in Literal instead")
    return value


def _entity_term(value: Any) -> Any:
    value = _term(value)
    if isinstance(value, int | float | Literal):
        raise ValueError("must be an entity, and a number is a literal; give a name or EntityId(number)")
    return value


class EntityId(Request):
    """Marks a number as the id of an entity."""

    model_config = ConfigDict(frozen=True)

    entity_id: Annotated[Count, BeforeValidator(plain)]


class Literal(Request):
    """Marks text as a value, which names no entity and is matched exactly."""

    model_config = ConfigDict(frozen=True)

    text: Label


Subject = Annotated[Label | EntityId, BeforeValidator(_entity_term)]
Value = StrictBool | StrictInt | Annotated[Finite, Field(strict=True)]
Object = Annotated[Label | Value | EntityId | Literal, BeforeValidator(_term)]
Term = Scalar | EntityId | Literal


class _Triple(Request):
    @model_validator(mode="before")
    @classmethod
    def _from_sequence(cls, given: Any) -> Any:
        if not isinstance(given, list | tuple):
            return given
        names = ["subject", "relation", "object", *(cls.model_fields.keys() & {"confidence"})]
        if not 3 <= len(given) <= len(names):
            raise ValueError(f"expected (subject, relation, object), not {len(given)} items")
        return dict(zip(names, given, strict=False))


class Pattern(_Triple):
    """A term such as "?x" is a variable. "?" and null match anything."""

    subject: Subject | None = None
    relation: Label | None = None
    object: Object | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return read_pattern(given) if isinstance(given, str) else given

    @property
    def terms(self) -> tuple[Term | None, str | None, Term | None]:
        return self.subject, self.relation, self.object


class NewFact(_Triple):
    subject: Subject
    relation: Label
    object: Object
    confidence: Share = 1.0
    since: Time | None = Field(default=None, description="When it began to hold; by default, now")
    until: Time | None = None
    properties: Properties | None = None

    @model_validator(mode="after")
    def _has_no_variable(self) -> Self:
        if any(map(is_variable, (self.subject, self.relation, self.object))):
            raise ValueError('a fact holds no variable; wrap text such as "?x" in Literal')
        start, end = self.since, self.until
        if start and end and (start.tzinfo is None) == (end.tzinfo is None) and end <= start:
            raise ValueError("until must be after since")
        return self


class Fact(Model):
    """A proposition that held from `since` up to, but not including, `until`."""

    _brief = ("subject", "relation", "object", "until", "score")

    fact_id: str
    subject: str = Field(description="The entity's first name")
    relation: str
    object: Scalar = Field(description="The entity's first name, or the literal")
    subject_id: int
    object_id: int | None = Field(description="Null for a literal")
    since: datetime
    until: datetime | None
    retired: bool = Field(description="A later value has taken its place")
    learned_at: datetime
    confidence: float
    properties: dict[str, Any]
    score: float | None = Field(
        default=None, description="Its cosine from `similar`, its weight from `attend`"
    )
    sources: list[str] = Field(
        default_factory=list, description="The ids of the notes that it was extracted from"
    )
    quotes: list[str] = Field(
        default_factory=list, description="Their words behind it, up to 500 characters each"
    )
    space: str | None = Field(default=None, description="Where a recall from several spaces found it")

    @property
    def id(self) -> str:
        """The same as `fact_id`."""
        return self.fact_id

    @property
    def label(self) -> str:
        """The subject, relation and object, joined by spaces."""
        return sentence(self.subject, self.relation, self.object)


def sentence(*terms: object) -> str:
    return " ".join(map(str, terms))


class NewFacts(RootModel[Annotated[NewFact | list[NewFact], one_or_list(NewFact, "fact")]]):
    """One fact, or a list that is committed whole."""

    model_config = ConfigDict(defer_build=True)


class FactsAdded(Model):
    fact_ids: list[str] = Field(description="One for each fact sent, whether it was new or known")


class Declaration(Request):
    relation: Label
    single_valued: bool = True


class Retirement(Pattern):
    subject: Subject
    relation: Label
    at: Time | None = None


class AsOf(Request):
    at: Time | None = Field(default=None, description="What held then; by default, the latest state")
    history: bool = Field(default=False, description="Also what had ended by then")


class Match(Pattern, AsOf):
    limit: Count | None = None


class Join(AsOf):
    patterns: Annotated[list[Pattern], Field(min_length=1, max_length=MAX_PATTERNS)]
    limit: Count | None = None


class Soft(Request):
    embedder: Label | None = Field(default=None, description="Whose vectors to use, if not hashed features")


class SoftQuery(Soft):
    """A pattern, a text or a vector. An embedder adds `vector` to either of the others."""

    pattern: Pattern | None = None
    text: Annotated[str, Field(min_length=1, max_length=MAX_QUERY)] | None = None
    vector: Vector | None = None

    @model_validator(mode="after")
    def _has_one_query(self) -> Self:
        given = sum(query is not None for query in (self.pattern, self.text))
        if given > 1 or (not given and self.vector is None):
            raise ValueError("give one of a pattern, a text and a vector")
        return self


class Among(AsOf):
    where: Pattern | None = Field(default=None, description="Only facts that match this pattern")


class Attend(SoftQuery, Among):
    k: int = Field(default=DEFAULT_K, ge=1, le=MAX_K)


class Similar(Attend):
    threshold: Finite | None = Field(default=None, description="The least cosine")


class MatrixRequest(Soft, Among):
    after: int = Field(default=NOWHERE, ge=NOWHERE, le=2**53, description="The last page's `next`")


class Attended(Model):
    facts: Rows[Fact] = Field(description="The k heaviest")
    fact_ids: list[str]
    weights: list[float] = Field(description="One for each of `fact_ids`")
    vector: list[float]


class MatrixPage(Model):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    fact_ids: list[str]
    dimensions: int
    matrix: bytes = Field(description="Rows of little-endian 32-bit floats, in URL-safe base 64")
    next: int | None


class Sentences(Model):
    sentences: dict[str, str] = Field(description="By fact id")


class FactVector(Request):
    fact_id: Id
    sentence: Text = Field(description="A vector for a sentence that has since changed is dropped")
    vector: Vector


class FactVectors(OfEmbedder):
    facts: Annotated[list[FactVector], Field(max_length=MAX_ITEMS)]


Bindings = list[dict[str, Scalar]]

ADD_FACTS: Operation[NewFacts, Fact | FactsAdded] = Operation(
    "add_facts", "POST", "facts", NewFacts, Fact | FactsAdded, "write", "State facts", Embeds.NEW_FACTS
)
DECLARE: Operation[Declaration, None] = Operation(
    "declare_relation",
    "POST",
    "facts/declare",
    Declaration,
    None,
    "write",
    "Declare a relation single-valued",
)
RETIRE: Operation[Retirement, list[Fact]] = Operation(
    "retire_facts",
    "POST",
    "facts/retire",
    Retirement,
    list[Fact],
    "write",
    "End facts, and keep them as history",
)
GET_FACT: Operation[ById, Fact | None] = Operation(
    "get_fact", "GET", "facts/{id}", ById, Fact, "read", "One fact"
)
MATCH: Operation[Match, list[Fact]] = Operation(
    "match_facts", "POST", "facts/match", Match, list[Fact], "read", "The facts that match a pattern"
)
JOIN: Operation[Join, Bindings] = Operation(
    "query_facts", "POST", "facts/query", Join, Bindings, "read", "Join patterns on their shared variables"
)
SIMILAR: Operation[Similar, list[Fact]] = Operation(
    "similar_facts",
    "POST",
    "facts/similar",
    Similar,
    list[Fact],
    "read",
    "Facts ranked by cosine",
    Embeds.FACT_QUERY,
)
ATTEND: Operation[Attend, Attended] = Operation(
    "attend_facts",
    "POST",
    "facts/attend",
    Attend,
    Attended,
    "read",
    "Attention over facts",
    Embeds.FACT_QUERY,
)
EMBED: Operation[SoftQuery, list[float]] = Operation(
    "embed_query",
    "POST",
    "facts/embed",
    SoftQuery,
    list[float],
    "read",
    "A query's vector",
    Embeds.FACT_QUERY,
)
MATRIX: Operation[MatrixRequest, MatrixPage] = Operation(
    "fact_embeddings",
    "POST",
    "facts/embeddings",
    MatrixRequest,
    MatrixPage,
    "read",
    "The embedding matrix",
    Embeds.FACT_QUERY,
)
UNEMBEDDED_FACTS: Operation[OfEmbedder, Sentences] = Operation(
    "unembedded_facts",
    "POST",
    "facts/unembedded",
    OfEmbedder,
    Sentences,
    "read",
    "Some facts without vectors",
)
ADD_FACT_VECTORS: Operation[FactVectors, int] = Operation(
    "add_fact_vectors", "POST", "facts/vectors", FactVectors, int, "write", "Give facts their vectors"
)

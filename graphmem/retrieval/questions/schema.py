"""The typed query, its answer, and the operation `ask`."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, TypeAdapter, computed_field, model_validator

from graphmem.core.models import Model, Request, Rows
from graphmem.core.operation import Embeds, Operation, Period
from graphmem.core.times import Time
from graphmem.core.values import Finite, Id, Label, Labels, Vector
from graphmem.episodic.causes.schema import Link
from graphmem.episodic.history.schema import Change, Span
from graphmem.episodic.prediction.schema import Oddity
from graphmem.episodic.spatial.schema import Located
from graphmem.retrieval.recall.schema import Recollection
from graphmem.semantic.facts.schema import Fact
from graphmem.semantic.notes.schema import Note

MAX_QUESTION = 1_000
MAX_NAMES = 200
MAX_OPTIONS = 8
MAX_EVIDENCE = 100
MAX_LISTED = 10_000

Want = Literal[
    "whether", "count", "duration", "share", "time", "elapsed", "gap", "streak",
    "day", "weekday", "week", "month", "year", "hour", "part_of_day",
    "place", "entity", "person", "event", "state",
    "which", "difference", "reading", "property", "status",
    "notes", "fact", "changes", "unusual", "next", "instances", "nearest", "search",
    "cause", "effects", "routines", "summary",
]  # fmt: skip
Pick = Literal[
    "first", "last", "earliest", "latest", "most", "least", "longest", "shortest", "usual",
    "never", "every", "each", "in_order", "mean", "median", "deviation", "total", "increase", "previous",
]  # fmt: skip
Weekday = Literal["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]

# The wants whose answers are what spans are grouped by.
PERIODS = ("day", "week", "month", "year")
CALENDAR_KEYS = (*PERIODS, "weekday", "hour", "part_of_day")
KEYS = (*CALENDAR_KEYS, "place", "entity", "person", "event", "state")
# The picks that choose one span, and those that sum up a sample.
ONE_SPAN = ("first", "last", "earliest", "latest", "longest", "shortest")
STATISTICS = ("mean", "median", "deviation")
ANCHORS = ("after", "before", "during", "same_day")

# For each want, the picks that it takes, and its fields beside the filters.
_OF_SPANS = ("options", "limit", "on_days", *ANCHORS)
_OF_READINGS = ("by", "figure", "property", "unit")
_DAILY = ("each", "most", "least", *STATISTICS)
_TAKES: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "whether": (("every",), ("per", "by", "having", "quantifier", "throughout", "uncut", *_OF_SPANS)),
    "count": (_DAILY, ("per", "having", "test", "uncut", *_OF_SPANS)),
    "duration": ((*ONE_SPAN, *_DAILY), ("per", "having", "nth", "test", "uncut", "summed", *_OF_SPANS)),
    "share": ((), ("test", *_OF_SPANS)),
    "time": ((*ONE_SPAN, "most", "least", "usual"), ("having", "nth", *_OF_READINGS, *_OF_SPANS)),
    "elapsed": (("first", "last", "mean"), ("test", "nth", "after")),
    "gap": ((*ONE_SPAN, *STATISTICS), ("test", "nth", "options")),
    "streak": (("longest", "last", "never"), ("by", "having", "test", "options")),
    **dict.fromkeys(
        KEYS,
        (
            (*ONE_SPAN, "most", "least", "usual", "never", "every", "in_order"),
            ("per", "having", "nth", "count", "test", "throughout", *_OF_READINGS, *_OF_SPANS),
        ),
    ),
    "which": (("most", "least", "first", "last"), (*_OF_READINGS, *_OF_SPANS)),
    "difference": ((), ("test", *_OF_READINGS, *_OF_SPANS)),
    "reading": ((*_DAILY, "total", "increase", "first", "last"), ("per", "test", *_OF_READINGS, *_OF_SPANS)),
    "property": (ONE_SPAN, ("property", "nth")),
    "status": ((), ()),
    "notes": (("first", "last", "previous"), ("actor", "count", "test")),
    "fact": (("first", "last", "previous", "in_order"), ("count", "test")),
    "changes": ((), ("count", "test")),
    "unusual": ((), ("count", "test")),
    "next": ((), ("of", "after")),
    "instances": ((), ("category", "count", "test")),
    "nearest": ((), ("category",)),
    "search": ((), ("category",)),
    "cause": (("usual",), ()),
    **dict.fromkeys(("effects", "routines", "summary"), ((), ())),
}
_OF_FACTS = ("subject", "relation", "object", "since", "until", "at", "edge", "after", "before")
_TAKEN_FILTERS = {
    "status": ("entities", "at"),
    "notes": ("entities", "since", "until", "hours", "weekdays"),
    "changes": ("entities", "locations", "since", "until"),
    "unusual": ("since", "until"),
    "next": ("entities", "at"),
    "instances": ("locations",),
    "nearest": ("entities",),
    "search": (),
    "cause": (
        "entities",
        "events",
        "locations",
        "state",
        "edge",
        "since",
        "until",
        "at",
        "hours",
        "weekdays",
    ),
    "effects": ("entities", "events", "locations", "state", "edge"),
    "routines": ("events", "hours", "weekdays"),
    "summary": ("since", "until"),
}
MAX_TRAILS = 8
Names = Annotated[Labels, Field(max_length=MAX_NAMES)]


class _Printed(Request):
    """Its `repr` is the Python that makes it."""

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        given = self.model_dump(mode="json", exclude_defaults=True)
        yield from sorted(given.items(), key=lambda item: item[0] not in ("want", "pick"))


class Bound(_Printed):
    """A test of a number. Durations are in seconds."""

    op: Literal[">", ">=", "<", "<=", "=="]
    value: Finite


class Condition(Bound):
    """A test of a property's value, or of a sensor's figure for a day."""

    name: Label


class Trait(_Printed):
    """A word that a property must be."""

    name: Label
    equals: Label


class Filters(_Printed, Period):
    """Which spans are meant. All fields must hold, and of a list, any one name."""

    entities: Names = Field(default_factory=list)
    events: Names = Field(default_factory=list)
    locations: Names = Field(default_factory=list)
    exclude: Names = Field(default_factory=list, description="Events, places or entities to leave out")
    kind: Label | None = Field(default=None, description="All entities of a kind, such as door")
    involving: Names = Field(default_factory=list, description="Entities that were all in the observation")
    where: list[Condition | Trait] = Field(
        default_factory=list, max_length=MAX_OPTIONS, description="Of properties"
    )
    together: bool = Field(default=False, description="Only while all of the entities match")
    negated: bool = Field(default=False, description="The times at which each is known not to match")
    state: Label | None = None
    above: Finite | None = Field(default=None, description="While the entity's readings were above this")
    below: Finite | None = None
    of: Literal["events", "sightings", "moves", "visits", "states", "stays", "holdings"] | None = Field(
        default=None, description="Which spans, where the names leave that open"
    )
    edge: Literal["start", "end"] | None = Field(default=None, description="Only this moment of each span")
    at: Time | None = Field(default=None, description="One moment, in place of since and until")
    hours: tuple[time, time] | None = Field(default=None, description="Of each day; it may pass midnight")
    weekdays: list[Weekday] = Field(default_factory=list, max_length=7)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.at is not None and (self.since, self.until) != (None, None):
            raise ValueError("give at, or since and until, but not both")
        if (self.above, self.below) != (None, None) and (self.state or self.events):
            raise ValueError("above and below make spans of readings, so they go without state and events")
        if self.hours and any(edge.tzinfo for edge in self.hours):
            raise ValueError("hours are local, so give them without an offset")
        return self


class Query(Filters):
    """A question in exact form: filters, what is wanted, and how to choose or compare."""

    want: Want = Field(description="An amount, a time, what to list or rank, or another kind of answer")
    pick: Pick | None = Field(
        default=None,
        description="first … shortest choose one span (earliest and latest by the time of day); "
        "most and least rank; never lists what has no span; every needs all days or options; "
        "each gives one figure for each `per`",
    )
    nth: Annotated[int, Field(ge=1, le=MAX_LISTED)] = Field(default=1, description="The nth by `pick`")
    limit: Annotated[int, Field(ge=-MAX_LISTED, le=MAX_LISTED)] | None = Field(
        default=None, description="Only the first so many spans or ranks, or if negative the last"
    )
    by: Literal["time", "count", "reading"] | None = Field(
        default=None, description="What is ranked or tested"
    )
    figure: Literal["most", "least", "mean", "total"] | None = Field(
        default=None, description="The figure of the readings that is compared; by default total or mean"
    )
    property: Label | None = Field(default=None, description="Its values take the place of readings")
    unit: Label | None = Field(default=None, description="To convert readings to")
    per: Literal["hour", "day", "week", "month", "year", "place", "entity", "event"] | None = Field(
        default=None, description="Average over these"
    )
    quantifier: Literal["any", "all", "none"] = Field(default="any", description="Of the entities")
    throughout: bool = Field(default=False, description="For all of the period, or of each day")
    summed: bool = Field(default=False, description="Time in which spans overlap counts for each")
    having: Bound | None = Field(default=None, description="Keep the days, places, … or spans that pass this")
    count: bool = Field(default=False, description="Answer how many the list has")
    test: Bound | None = Field(default=None, description="Answer whether the number passes this")
    options: list[Filters] = Field(
        default_factory=list, max_length=MAX_OPTIONS, description="Alternatives, each laid over the filters"
    )
    after: Filters | None = Field(default=None, description="What came next, or later that day")
    before: Filters | None = None
    during: Filters | None = None
    same_day: Filters | None = None
    on_days: Condition | None = Field(default=None, description="Those on which a sensor's figure passes")
    stream: Id | None = Field(default=None, description="Only what this stream observed")
    uncut: bool = Field(default=False, description="An event that starts in the period counts to its end")
    actor: Label | None = Field(default=None, description="Whose notes")
    subject: Label | None = Field(default=None, description="Of a fact; the one left out is the answer")
    relation: Label | None = None
    object: Label | None = None
    category: Label | None = Field(
        default=None, description="Of the instances, the nearest, or what is sought"
    )

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        picks, fields = _TAKES[self.want]
        filters = _TAKEN_FILTERS.get(self.want, tuple(Filters.model_fields))
        if self.relation is not None or self.want == "fact":
            if self.relation is None or (self.subject, self.object) == (None, None):
                raise ValueError("a fact needs a relation, and a subject or an object")
            if self.want not in ("fact", "whether", "time", "duration"):
                raise ValueError("with a relation, want is fact, whether, time or duration")
            (picks, fields), filters = _TAKES["fact"], _OF_FACTS
        if self.pick is not None and self.pick not in picks:
            raise ValueError(f"want={self.want!r} takes {' or '.join(picks) or 'nothing'} as pick")
        given = self.model_dump(exclude_defaults=True).keys() - {"want", "pick", "stream", *fields, *filters}
        if given:
            raise ValueError(f"want={self.want!r} goes without {' and '.join(sorted(given))}")
        if problem := self._lacking():
            raise ValueError(problem)
        return self

    def _lacking(self) -> str | None:
        is_list = self.want in (*KEYS, "notes", "fact", "changes", "unusual", "instances")
        is_amount = self.want in ("count", "duration", "reading")
        needs_per = is_amount and (self.pick == "each" or (self.want == "count" and self.pick))
        needs_per = needs_per or (self.want == "duration" and self.pick in ("most", "least"))
        needs = {
            f"{self.want} needs a category": self.want == "search" and not self.category,
            f"{self.want} needs events, or entities and a state": self.want in ("cause", "effects")
            and not (self.events or (self.entities and self.state)),
            "property needs the name of one": self.want == "property" and not self.property,
            "which needs two or more options": self.want == "which" and len(self.options) < 2,
            "difference needs two options": self.want == "difference" and len(self.options) != 2,
            "a list can be tested only with count": is_list and self.test and not self.count,
            "a figure for each day can't be tested": self.pick == "each" and self.test,
            f"pick={self.pick!r} needs per, such as per='day'": needs_per and not self.per,
            "every needs per='day' or options": self.pick == "every"
            and self.per != "day"
            and not self.options,
            "per goes with an average, or with every": self.per
            and self.pick != "every"
            and not (is_amount and self.pick in (None, *_DAILY)),
            "nth goes with a pick that ranks": self.nth > 1 and self.pick not in (*ONE_SPAN, "most", "least"),
            "give one of after, before, during and same_day": sum(
                getattr(self, n) is not None for n in ANCHORS
            )
            > 1,
            "the most or least of a time is by='reading'": self.want == "time"
            and self.pick in ("most", "least")
            and self.by != "reading",
        }
        return next((problem for problem, holds in needs.items() if holds), None)


_TYPES: dict[str, type] = {"datetime": datetime, "date": date, "timedelta": timedelta}


class Series(Model):
    """The figures that an answer lists, or chose among."""

    unit: str = Field(description='"seconds", "times", or the unit of readings, which may be empty')
    keys: list[str] = Field(description="Days as ISO 8601 dates, or labels")
    values: list[float]


class Trail(Model):
    """Some of an answer's evidence as a way through the graph, such as from a thing to its place."""

    _brief = ("labels",)

    node_ids: list[str]
    labels: list[str]
    links: list[str] = Field(description="The word between each node and the next")


class Answer(Model):
    """What `ask` found. `str(answer)` is the sentence."""

    _brief = ("understood", "value", "text")

    understood: bool = Field(description="False if the question was declined; `text` then says why")
    value: Any = Field(default=None, description="A bool, number, duration, time, date or label, or a list")
    text: str
    unit: str | None = Field(default=None, description="Of a number, where it is known")
    question: str | None = Field(default=None, description="The words, with what a follow-up left unsaid")
    query: Query | None = Field(default=None, description="What was run")
    suggestions: list[str] = Field(default_factory=list, description="If declined, what could be asked")
    evidence: Rows[Span | Fact | Change | Oddity | Located] = Field(
        default_factory=Rows, description=f"The latest {MAX_EVIDENCE} behind the answer"
    )
    trails: Rows[Trail] = Field(default_factory=Rows, description="The evidence, for drawing")
    chain: Rows[Link] = Field(default_factory=Rows, description="Of causes, from the effect back")
    notes: Rows[Note] = Field(default_factory=Rows, description="Where notes are the answer")
    series: Series | None = Field(default=None, description="Where days, places or options were compared")
    recollection: Recollection | None = Field(default=None, description="Ordinary recall, if it was declined")

    @computed_field(description="Which of datetime, date and timedelta the ISO 8601 text in `value` is")  # type: ignore[prop-decorator]
    @property
    def value_type(self) -> str | None:
        """What JSON can't tell about `value`: "datetime", "date", "timedelta" or None."""
        sample = self.value[0] if isinstance(self.value, list) and self.value else self.value
        return next((name for name, kind in _TYPES.items() if isinstance(sample, kind)), None)

    @model_validator(mode="before")
    @classmethod
    def _from_json(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or (kind := _TYPES.get(fields.get("value_type") or "")) is None:
            return fields
        read, value = TypeAdapter[Any](kind).validate_python, fields["value"]
        return fields | {"value": list(map(read, value)) if isinstance(value, list) else read(value)}

    def __str__(self) -> str:
        return self.text


class Earlier(Request):
    """What a follow-up needs of the answer before it. A whole answer will do, as it came."""

    model_config = ConfigDict(extra="ignore")

    question: Annotated[str, Field(max_length=MAX_QUESTION)] | None = None
    query: Query | None = None
    value: Any = None


class Ask(Request):
    text: Annotated[str, Field(max_length=MAX_QUESTION)] | None = Field(
        default=None, description="The question"
    )
    query: Query | None = Field(default=None, description="In place of words")
    after: Earlier | None = Field(default=None, description="The answer that this question follows")
    now: Time | None = Field(default=None, description="When it is asked; nothing later counts")
    stream: Id | None = None
    recall: bool = Field(default=True, description="Whether a question that is declined is recalled")
    vector: Vector | None = Field(default=None, description="For the recall of a question that is declined")
    embedder: Label | None = Field(default=None, description="The name of what made `vector`")

    @model_validator(mode="after")
    def _has_one_question(self) -> Self:
        if (self.text is None) == (self.query is None):
            raise ValueError("give a question as text or as query, but not both")
        return self


class NamesAsked(Request):
    text: Annotated[str, Field(max_length=MAX_QUESTION)]
    now: Time | None = None


class Glossary(Model):
    """What a language model needs to write a query."""

    now: datetime
    names: dict[str, list[str]] = Field(description="By kind; those that the question resembles come first")


ASK: Operation[Ask, Answer] = Operation(
    "ask", "POST", "ask", Ask, Answer, "read", "The exact answer to a question", Embeds.REQUEST
)
GLOSSARY: Operation[NamesAsked, Glossary] = Operation(
    "ask_glossary", "POST", "ask/glossary", NamesAsked, Glossary, "read", "The names that a query can use"
)

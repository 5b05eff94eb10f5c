"""A query while it is being composed, with what the steps of composing ask of it."""

from datetime import datetime

from graphmem.core.times import DAY
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader.grounding import entities_in, settle
from graphmem.retrieval.questions.reader.heads import Head
from graphmem.retrieval.questions.reader.subjects import anchor_of, mark_states, subject_of
from graphmem.retrieval.questions.reader.tokens import Tokens
from graphmem.retrieval.questions.reader.vocabulary import Tag

TIME_FIELDS = ("since", "until", "at", "hours", "weekdays")
SUBJECTS = {"entity": "entities", "person": "entities", "event": "events", "place": "locations"}


class QueryDraft:
    """It begins with the question's subject. Each step takes the tokens that it understands."""

    def __init__(self, scene: Scene, tokens: Tokens, head: Head) -> None:
        self.scene, self.tokens, self.head, self.want = scene, tokens, head, head.want
        mark_states(scene, tokens)
        tokens.check_known()
        settle(tokens)
        self.fields = anchor_of(scene, tokens)
        self.entities = entities_in(tokens.find(Tag.NAME))
        self.fields |= subject_of(scene, tokens)
        self.joined_by = self.fields.pop("joined_by", None)

    def names(self, *fields: str) -> bool:
        """Whether one of the fields is set, for all or for an option."""
        return any(name in each for each in (self.fields, *self.fields.get("options", ())) for name in fields)

    def says(self, *words: str) -> bool:
        return any(token.words in words for token in self.tokens.tokens)

    @property
    def has_time(self) -> bool:
        return self.names(*TIME_FIELDS)

    @property
    def days_asked(self) -> float:
        """How many recorded days the question's period takes in."""
        first, last = self.scene.record
        since, until = self.scene.snapshot.period(self.fields.get("since"), self.fields.get("until"))
        return (min(last, until) - max(first, since)) / DAY

    @property
    def has_one_day(self) -> bool:
        return self.days_asked <= 1

    @property
    def now(self) -> datetime:
        return self.scene.snapshot.when(self.scene.now)

"""A query while it is being composed."""

from datetime import date, datetime, time

import numpy as np

from graphmem.core.times import DAY, HOUR
from graphmem.episodic.history.span_table import ORIGIN, Spans
from graphmem.retrieval.questions.executor.lowering import found_by
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader.clauses import alternatives_of, anchor_of, periods_of
from graphmem.retrieval.questions.reader.heads import Head
from graphmem.retrieval.questions.reader.limits import Limit
from graphmem.retrieval.questions.reader.slots import Fields, Slots
from graphmem.retrieval.questions.reader.subjects import Subject
from graphmem.retrieval.questions.schema import Filters, Query

ANY = {"count": True, "test": {"op": ">=", "value": 1}}
TIMES = ("since", "until", "at", "hours", "weekdays")
# What happens on this share of days is daily, as working days' habits are.
_MOST_DAYS = 2 / 3


class Draft:
    """`anchor` and `choice` are the clause and the alternatives that were split off from the slots."""

    subject: Subject

    def __init__(self, scene: Scene, slots: Slots, head: Head) -> None:
        self.scene, self.slots, self.head, self.want = scene, slots, head, head.want
        self.anchor, self.choice = anchor_of(slots), alternatives_of(scene, slots)
        self.periods = periods_of(scene, slots)
        self.fields: Fields = {"count": head.counts}
        # Whether "most" goes by count or by time, where the words say.
        self.by: str | None = None
        self.midnight = datetime.combine(today := scene.snapshot.when(scene.now), time(), today.tzinfo)

    def has(self, *names: str) -> bool:
        """True if the query, or one of its options, has any of these fields."""
        return any(
            own.get(name) not in (None, False, [])
            for own in (self.fields, *self.fields.get("options", ()))
            for name in names
        )

    def occasions(self, fields: Fields) -> Spans:
        """Returns the whole spans that the filters among some fields match."""
        filters = {
            name: value
            for name, value in fields.items()
            if name in Filters.model_fields and value is not None
        }
        return found_by(self.scene, Query(want="time", **filters)).spans.whole()[0]

    def days(self) -> set[date]:
        """Returns the days on which it happened, whatever period is asked about."""
        spans = self.occasions({name: value for name, value in self.fields.items() if name not in TIMES})
        hours = np.unique(spans[ORIGIN] // HOUR, return_index=True)[1]
        return {self.scene.snapshot.when(start).date() for start in spans[ORIGIN][hours].tolist()}

    def is_daily(self) -> bool:
        """True if it happens on most days, as a meal does, in a record that still goes on."""
        is_running = self.scene.now < self.scene.running.extent[1]
        return is_running and len(self.days()) > _MOST_DAYS * max(self.scene.record.micros / DAY, 3)


def bound_of(limit: Limit) -> Fields:
    """A number without "more" or "less" is met exactly, but "for 2 hours" is at least that."""
    return {"op": limit.op or (">=" if limit.unit == "seconds" else "=="), "value": limit.value}

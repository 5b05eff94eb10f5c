"""A query while it is being composed."""

from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader.clauses import alternatives_of, anchor_of
from graphmem.retrieval.questions.reader.heads import Head
from graphmem.retrieval.questions.reader.limits import Limit
from graphmem.retrieval.questions.reader.slots import Fields, Slots
from graphmem.retrieval.questions.reader.subjects import Subject

ANY = {"count": True, "test": {"op": ">=", "value": 1}}
TIMES = ("since", "until", "at", "hours", "weekdays")


class Draft:
    """`anchor` and `choice` are the clause and the alternatives that were split off from the slots."""

    subject: Subject

    def __init__(self, scene: Scene, slots: Slots, head: Head) -> None:
        self.scene, self.slots, self.head, self.want = scene, slots, head, head.want
        self.anchor, self.choice = anchor_of(slots), alternatives_of(scene, slots)
        self.periods = slots.take_all("period")
        self.fields: Fields = {"count": head.counts}
        # Whether "most" goes by count or by time, where the words say.
        self.by: str | None = None

    def has(self, *names: str) -> bool:
        """True if the query, or one of its options, has any of these fields."""
        return any(
            own.get(name) not in (None, False, [])
            for own in (self.fields, *self.fields.get("options", ()))
            for name in names
        )


def bound_of(limit: Limit) -> Fields:
    """A number without "more" or "less" is met exactly, but "for 2 hours" is at least that."""
    return {"op": limit.op or (">=" if limit.unit == "seconds" else "=="), "value": limit.value}

"""Declines a query that could be run, but would answer something other than what was asked."""

from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.reader.draft import SUBJECTS, QueryDraft
from graphmem.retrieval.questions.reader.names import states_of
from graphmem.retrieval.questions.reader.vocabulary import PRONOUNS, Tag
from graphmem.retrieval.questions.schema import CALENDAR_KEYS, KEYS


def check(draft: QueryDraft) -> None:
    _check_subject(draft)
    _check_entities(draft)
    if (
        draft.want == "duration"
        and not draft.fields.get("pick")
        and draft.says("each time", "per session", "per visit")
    ):
        raise Declined("Lengths are given in all, on average or for one span")
    if draft.want == "whether" and draft.says("stay", "stayed", "remain", "remained"):
        raise Declined("For how long it must have lasted couldn't be told")
    if draft.says("active") and draft.want != "place" and not draft.names("entities", "locations"):
        raise Declined("What counts as “active” couldn't be told")
    _take_idle_words(draft)


def _check_subject(draft: QueryDraft) -> None:
    tokens, want = draft.tokens, draft.want
    if not tokens.has(Tag.NAME) and (pronouns := [t.words for t in tokens.tokens if t.words in PRONOUNS]):
        raise Declined(f"What “{pronouns[0]}” stands for is not known")
    is_about = draft.names("entities", "events", "locations", "state", "exclude", "of")
    if not is_about and (want not in KEYS or (want in CALENDAR_KEYS and not tokens.has(Tag.USE))):
        raise Declined("The question names nothing that has been observed")
    is_grouped = any(token.is_group for token in tokens.tokens) or "options" in draft.fields
    if (own := SUBJECTS.get(want, "")) in draft.fields and not is_grouped:
        # "What is in the fridge?", where the fridge is no place.
        raise Declined(f"{draft.fields[own][0]} is itself the kind of thing that is asked for")


def _check_entities(draft: QueryDraft) -> None:
    scene, entities = draft.scene, draft.entities
    if entities and not any(len(scene.history.entity(entity.seq)) for entity in entities):
        raise Declined(f"{entities[0].label} has never been observed, only spoken of")
    tracks = (scene.history.entity(entity.seq) for entity in entities)
    if entities and draft.want == "place" and not any((track.places >= 0).any() for track in tracks):
        raise Declined(f"{entities[0].label} has never been observed in a place")
    if (
        draft.head.counts
        and draft.want == "entity"
        and entities
        and not (draft.names("state") or draft.tokens.has(Tag.USE, Tag.MOVE))
    ):
        raise Declined("Things of one name can't be counted")
    has_states = any(map(states_of, entities)) or any(map(scene.has_readings, entities))
    is_bare = not draft.names("events", "locations", "state", "of")
    if has_states and is_bare and draft.want not in ("place", "state", "event"):
        raise Declined(f"Which state of {entities[0].label} is meant couldn't be told")
    if draft.want == "state" and not has_states:
        raise Declined("No state has been observed of that")


def _take_idle_words(draft: QueryDraft) -> None:
    """The words "my day" and "the week" add nothing where the record or the period is no longer."""
    tokens, want = draft.tokens, draft.want
    is_own_day = any(token.article in ("my", "your") for token in tokens.find(Tag.DAY))
    is_own_day |= any(t.tag == Tag.ANY and tokens.next(t).tag == Tag.DAY for t in tokens.tokens)
    idle = {
        Tag.DAY: draft.has_time or draft.has_one_day or want in CALENDAR_KEYS or is_own_day,
        Tag.WEEK: draft.days_asked <= 7,
        Tag.WEEKDAY: draft.days_asked <= 7 and (want == "day" or draft.has_time),
        Tag.WHOLE: want not in ("whether", *CALENDAR_KEYS) or tokens.has(Tag.ANY, Tag.EVER),
        Tag.TIMES: want == "count",
        Tag.PERSON: want == "person",
        Tag.THING: want in ("entity", "event"),
    }
    tokens.take(*(tag for tag, is_idle in idle.items() if is_idle))

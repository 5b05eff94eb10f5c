"""What a question's tense says of its time: "is" asks about now, and "was at 3 pm" about the latest 3 pm."""

from datetime import datetime, timedelta

from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.reader.draft import QueryDraft
from graphmem.retrieval.questions.reader.heads import AUXILIARIES, NOUNS
from graphmem.retrieval.questions.reader.vocabulary import Tag
from graphmem.retrieval.questions.schema import CALENDAR_KEYS

_OF_A_MOMENT = ("whether", "which", "place", "entity", "person", "event", "state")
# With one of these, "is" asks about a habit or the record: "is there a time when", "which door is used".
_TIMELESS = (
    Tag.EVER,
    Tag.USE,
    Tag.SEE,
    Tag.MOVE,
    Tag.GO,
    Tag.SPEND,
    Tag.TIME,
    Tag.TIMES,
    Tag.DAY,
    Tag.WEEK,
    Tag.SESSION,
)


def apply_tense(draft: QueryDraft) -> None:
    tokens, fields, want = draft.tokens, draft.fields, draft.want
    verb = next((token.words for token in tokens.tokens if token.tag in AUXILIARIES), "")
    _latest_moment(draft, verb)
    if (
        want == "duration"
        and draft.names("events")
        and any("night" in t.words for t in tokens.tokens if t.tag == Tag.PERIOD)
    ):
        fields["uncut"] = True
    said_now, pick = tokens.take(Tag.NOW), fields.get("pick")
    is_plain = not draft.has_time and not draft.names("after", "before", "during", "edge", "per")
    is_last_seen = fields.keys() - {"of"} == {"entities", "pick"} and fields.get("of") in (None, "sightings")
    is_ongoing = (
        verb in ("has", "have")
        and draft.entities
        and draft.says("been")
        and not tokens.has(Tag.TOTAL, Tag.USE)
    )
    is_moment = want in _OF_A_MOMENT and not pick and fields.get("of") in (None, "visits", "events")
    if want == "place" and pick == "last" and is_last_seen and not draft.scene.is_person(draft.entities[0]):
        draft.fields = {"entities": fields["entities"], "at": draft.now}
    elif is_plain and is_moment and (said_now or _is_present(draft, verb)):
        fields["at"] = draft.now
        # "Is it in the hall or in the kitchen?"
        draft.want = "which" if want == "whether" and "options" in fields else want
    elif is_plain and want == "duration" and not pick and is_ongoing:
        # "How long has the door been open?"
        draft.want, fields["at"] = "elapsed", draft.now
    elif is_plain and want == "time" and tokens.take(Tag.SINCE):
        fields["at"] = draft.now
    elif said_now and fields.get("at") != draft.now:
        raise Declined(f"“{said_now[0].words}” couldn't be fitted into the question")


def _latest_moment(draft: QueryDraft, verb: str) -> None:
    hours = draft.fields.get("hours")
    is_once = (
        draft.want not in (*CALENDAR_KEYS, "count")
        and not draft.fields.get("pick")
        and not draft.tokens.has(Tag.EVER)
    )
    is_undated = verb in ("was", "were", "did") and not draft.names("since", "until", "weekdays")
    if hours and hours[0] == hours[1] and is_once and is_undated:
        at = datetime.combine(draft.now.date(), draft.fields.pop("hours")[0])
        draft.fields["at"] = at - timedelta(at > draft.now.replace(tzinfo=None))


def _is_present(draft: QueryDraft, verb: str) -> bool:
    tokens = draft.tokens
    if draft.says("whereabouts") or (verb == "does" and tokens.has(Tag.HOLD)):
        return True
    if not verb:
        # "List everything in the fridge"
        return draft.want == "entity" and draft.fields.keys() == {"locations"} and not tokens.has(*_TIMELESS)
    # "Where am I when I eat?", "what are the places that I know?"
    is_habit = tokens.has(Tag.SELF) and (
        draft.head.token.tag in NOUNS or (tokens.has(Tag.NAME) and draft.want not in ("whether", "which"))
    )
    is_habit &= not (draft.want == "place" and bool(draft.entities) and not draft.names("events"))
    is_listing = draft.names("events", "of") and draft.head.token.tag in NOUNS
    return verb in ("is", "are", "am") and not (
        is_habit or is_listing or tokens.has(*_TIMELESS) or draft.says("been")
    )

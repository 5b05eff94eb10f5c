"""Reads whether a question is about now, a moment, or all time."""

from datetime import datetime, timedelta

from graphmem.episodic.history.kinds import IN_USE, states_meant
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.reader.draft import TIMES, Draft
from graphmem.retrieval.questions.schema import ANCHORS, CALENDAR_KEYS

_OF_A_MOMENT = ("whether", "which", "place", "entity", "person", "event", "state", "status")


def read_tense(draft: Draft) -> None:
    """Takes "is" to ask about now, and "was at 3 pm" about the latest 3 pm."""
    slots, fields, now = draft.slots, draft.fields, draft.scene.snapshot.when(draft.scene.now)
    is_ever, pick, hours = slots.take("manner", "ever"), fields.get("pick"), fields.get("hours")
    is_once = draft.want not in (*CALENDAR_KEYS, "count") and not (
        pick or is_ever or draft.has("since", "until", "weekdays")
    )
    if hours and hours[0] == hours[1] and is_once and slots.tense in ("past", "did"):
        at = datetime.combine(now.date(), fields.pop("hours")[0])
        fields["at"] = at - timedelta(at > now.replace(tzinfo=None))
    if draft.want == "duration" and fields.get("events") and any("night" in p.words for p in draft.periods):
        fields["uncut"] = True
    is_still = fields.pop("still", None) or slots.take("manner", "still")
    if not is_ever and _is_put_right(draft):
        is_still = fields.pop("edge")
    said_now, is_open = (
        slots.take("manner", "now") or is_still,
        not draft.has(*TIMES, *ANCHORS, "edge", "per"),
    )
    is_held = draft.has("state", "locations", "above", "below") and not fields.get("events")
    if is_open and _is_of_last_place(draft, pick):
        fields.pop("pick", None)
        fields.pop("of", None)
    elif (
        is_open
        and draft.want == "duration"
        and not pick
        and slots.tense == "perfect"
        and is_held
        and fields.get("entities")
        and not slots.said("total")
    ):
        draft.want = "elapsed"
    elif not (
        is_open
        and (
            draft.head.ask == "since"
            or (
                draft.want in _OF_A_MOMENT and not pick and (said_now or (_is_present(draft) and not is_ever))
            )
        )
    ):
        if said_now and not (said_now == "now" and draft.want == "streak"):
            raise Declined("Whether that is asked of now or of the period couldn't be told")
        fields |= {"pick": "last"} if said_now else {}
        return
    fields["at"] = now
    if draft.want == "whether" and draft.choice and draft.choice.link == "or":
        draft.want = "which"


def _is_of_last_place(draft: Draft, pick: str | None) -> bool:
    is_asked = (
        draft.want == "place"
        and draft.fields.get("entities")
        and not draft.has("events", "state", "locations", "nth", "limit", "count")
    )
    is_seen = draft.fields.get("of") == "sightings"
    return bool(
        is_asked
        and draft.fields.get("of") != "moves"
        and (
            pick == "last"
            or (
                not pick
                and not is_seen
                and not draft.slots.said("tense", "perfect")
                and not draft.slots.said("verb", "go")
            )
        )
    )


def _is_present(draft: Draft) -> bool:
    slots = draft.slots
    if slots.said("verb", "contain", "hold"):
        return slots.tense in ("present", "does", None)
    is_timeless = (
        draft.fields.get("of") in ("sightings", "moves")
        or slots.said("noun", "time", "times", "day")
        or slots.said("light", "spend")
    )
    if slots.tense in (None, "does"):
        return (
            not is_timeless
            and not draft.has("events")
            and (
                draft.has("state")
                or (
                    slots.tense is None
                    and draft.want in ("entity", "person", "place", "state", "status", "whether")
                    and not slots.said("verb")
                )
            )
        )
    # "Where am I when I eat?" asks about a habit.
    return (
        slots.tense == "present" and not is_timeless and not (draft.want == "place" and draft.has("events"))
    )


def _is_put_right(draft: Draft) -> bool:
    """True for "did I lock the door?", which asks how it is now, and not whether that was ever done."""
    state, is_timed = draft.fields.get("state"), draft.has(*TIMES, *ANCHORS, "per", "options")
    if draft.want != "whether" or not state or is_timed or draft.fields.get("edge") != "start":
        return False
    in_use = (
        set(states_meant(e, state) or ()) & set(states_meant(e, IN_USE) or ()) for e in draft.subject.entities
    )
    return draft.slots.said("self", "i") and not any(in_use)

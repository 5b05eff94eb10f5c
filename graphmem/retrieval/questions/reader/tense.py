"""Reads whether a question is about now, a moment, or all time."""

from datetime import datetime, timedelta

from graphmem.episodic.history.kinds import IN_USE, states_meant
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.reader.draft import TIMES, Draft
from graphmem.retrieval.questions.reader.phrases import Phrase
from graphmem.retrieval.questions.reader.slots import Slots
from graphmem.retrieval.questions.schema import ANCHORS, CALENDAR_KEYS

_OF_A_MOMENT = ("whether", "which", "place", "entity", "person", "event", "state", "status")
# With one of these, the words say which occasions are meant.
_CHOOSING = ("pick", "ordinal", "total", "per", "each", "step", "negation", "manner", "limit")


def read_aspect(draft: Draft) -> None:
    """Reads which occasions are meant where the words don't say: the usual one, the last, or today's."""
    slots, want, tense = draft.slots, draft.want, draft.slots.tense
    is_all_day = want == "whether" and any("day" in p.words for p in slots.find("manner", "whole"))
    is_yet, is_chosen = slots.take("manner", "yet"), slots.has(*_CHOOSING) and not is_all_day
    if is_chosen or draft.anchor or draft.has("since", "until", "at", "options") or draft.head.ask == "since":
        return
    is_habit = (
        draft.has("events", "state", "locations") if tense == "does" else _names_events(slots, "present")
    )
    if want == "whether" and tense not in ("present", "does") and not draft.periods:
        is_due = is_yet or (tense == "perfect" and draft.has("events", "edge")) or _definite(slots)
        if draft.has("entities") and _is_of_outcome(draft):
            # "Has Ana left?" asks whether she is gone now.
            draft.fields |= {"negated": draft.fields.pop("edge") == "end", "still": True}
        elif draft.has("events") and draft.fields.get("edge") == "end" and slots.said("verb", "stop"):
            raise Declined("Whether that was given up isn't recorded; ask when it last happened")
        elif is_all_day or (is_due and not _is_at_rest(draft) and draft.is_daily()):
            # "Has the dog been fed?" asks about today.
            draft.fields |= {"since": draft.midnight, "until": draft.midnight + timedelta(1)}
    elif is_habit and (
        want == "duration" or (want == "time" and (draft.head.ask == "what" or draft.is_daily()))
    ):
        slots.add("pick", "usual")
        if draft.head.ask == "duration":
            slots.add("noun", "session")
    elif want in ("duration", "property") and names_one(slots):
        slots.add("pick", "last")


def names_one(slots: Slots) -> bool:
    """True if the subject is one past event: "my run", and not "a run" or "my runs"."""
    return _names_events(slots, "past", "did") and any(
        not p.words.endswith(("s", "ing")) for p in _definite(slots)
    )


def _names_events(slots: Slots, *tenses: str) -> bool:
    return slots.tense in tenses and slots.said("name", "event") and not slots.said("self")


def _definite(slots: Slots) -> list[Phrase]:
    return [p for p in slots.phrases if p.value == "event" and p.article not in ("", "a", "an")]


def _is_of_outcome(draft: Draft) -> bool:
    """True if something is asked to have arrived or left, or to have stopped."""
    edge, is_perfect = draft.fields.get("edge"), draft.slots.tense == "perfect"
    return not draft.has("events") and (edge == "end" if draft.has("state") else bool(edge) and is_perfect)


def read_tense(draft: Draft) -> None:
    """Takes "is" to ask about now, and "was at 3 pm" about the latest 3 pm."""
    slots, fields, now = draft.slots, draft.fields, draft.scene.snapshot.when(draft.scene.now)
    is_ever, pick, hours = slots.take_all("manner", "ever", "yet"), fields.get("pick"), fields.get("hours")
    limits = {word for phrase in draft.periods for word in phrase.words.split()} & {"by", "until", "till"}
    if (
        limits
        and draft.want == "whether"
        and draft.has("state", "locations")
        and not draft.has("events", "edge")
    ):
        # To be home by 6 pm is to be there then, and to be out until then says nothing of since when.
        if limits != {"by"}:
            raise Declined("Since when that is to have held couldn't be told; ask about a moment")
        hours = fields["hours"] = hours and (hours[1], hours[1])
        fields |= {} if hours else {"at": fields.pop("until"), "since": None}
    is_once = draft.want not in (*CALENDAR_KEYS, "count") and not (
        pick or is_ever or draft.has("since", "until", "weekdays")
    )
    if hours and hours[0] == hours[1] and is_once and slots.tense in ("past", "did"):
        at = datetime.combine(now.date(), fields.pop("hours")[0])
        fields["at"] = at - timedelta(at > now.replace(tzinfo=None))
    is_of_length = draft.want == "duration" or (draft.want in ("count", "whether") and draft.has("having"))
    if is_of_length and fields.get("events") and any("night" in p.words for p in draft.periods):
        fields["uncut"] = True
    is_still = fields.pop("still", None) or slots.take("manner", "still")
    if is_still and slots.tense == "does" and fields.get("events"):
        raise Declined("Whether that is still a habit isn't recorded; ask when it last happened")
    # What has stayed shut, or has been shut since Monday, was so all that time.
    is_kept = any(p.terms in (("stay",), ("remain",)) for p in slots.phrases)
    is_kept |= (
        slots.said("tense", "been")
        and any(p.words.startswith("since") for p in draft.periods)
        and _is_at_rest(draft)
    )
    if (
        is_kept
        and draft.want == "whether"
        and draft.has("since")
        and not draft.has("events", "edge", "having")
    ):
        fields["throughout"] = draft.has("state", "entities")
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
        and slots.tense in ("perfect", "present")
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
    if slots.tense == "does" and draft.want == "whether" and slots.phrases[-1].article in ("a", "an"):
        # "Do I have a headache?"
        return slots.said("tense", "perfect")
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
                draft.has("state", "above", "below")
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
    is_timed = draft.has(*TIMES, *ANCHORS, "per", "options")
    if draft.want != "whether" or is_timed or draft.fields.get("edge") != "start":
        return False
    return (draft.slots.said("self", "i") or draft.slots.tense == "perfect") and _is_at_rest(draft)


def _is_at_rest(draft: Draft) -> bool:
    """True for a state such as "off" or "locked", in which none of the things is in use."""
    state = draft.fields.get("state", "")
    in_use = (
        set(states_meant(e, state) or ()) & set(states_meant(e, IN_USE) or ()) for e in draft.subject.entities
    )
    return bool(state) and not any(in_use)

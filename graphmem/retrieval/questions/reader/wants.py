"""Decides what a question asks for, where its first words leave that open."""

from graphmem.core.times import DAY
from graphmem.episodic.history.kinds import kind_of
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.reader.draft import ANY, Draft
from graphmem.retrieval.questions.reader.lexicon import terms_in
from graphmem.retrieval.questions.reader.phrases import Phrase
from graphmem.retrieval.questions.reader.slots import Slots
from graphmem.retrieval.questions.schema import STATISTICS


def settle_want(draft: Draft) -> None:
    """Decides what "what" asks for, and what a yes or no is about."""
    slots = draft.slots
    without = [phrase for phrase in slots.find("negation") if phrase.words == "without"]
    if without and draft.want in ("what", "duration", "time") and slots.find("pick", "longest"):
        # "The longest that I went without a run"
        slots.remove(*without, *slots.find("verb", "go"))
        draft.want = "gap"
    elif draft.want == "whether" and (noun := slots.take("noun", "day", "place", "thing", "person", "event")):
        if noun == "event" and slots.find("name", "event"):
            return
        if not (noun in ("thing", "person") and slots.find("quantifier", "all", "none")):
            slots.take("quantifier", "any")
            draft.want, draft.fields = {"thing": "entity"}.get(noun, noun), draft.fields | ANY
        else:
            slots.add("someone", f"{slots.take('quantifier')} {noun}")
    elif (
        draft.head.counts
        and draft.head.group
        and not slots.has("state")
        and _are_occasions(slots, draft.head.group)
    ):
        draft.want, draft.head, draft.fields["count"] = "count", draft.head._replace(group=None), False
    elif draft.want == "day" and any("week" in p.words for p in slots.phrases if p.slot == "noun"):
        # Where only one week is in question, its days have dates.
        is_one_week = draft.scene.record.micros <= 8 * DAY or any("week" in p.words for p in draft.periods)
        draft.want = "day" if is_one_week else "weekday"
    elif (
        draft.want == "streak"
        and slots.tense == "perfect"
        and not (draft.periods or slots.has("pick", "manner", "negation"))
    ):
        # "How many days in a row have I run?" asks about the present run of days.
        slots.add("manner", "now")
    elif draft.want == "time" and slots.find("pick", "most", "least"):
        draft.want = "day"
    elif draft.want == "duration" and slots.take("noun", "gap", "streak"):
        draft.want = "gap" if slots.said("noun", "gap") else "streak"
    elif draft.want in ("what", "how"):
        draft.want = _what(draft)


def _are_occasions(slots: Slots, group: Phrase) -> bool:
    """True for "how many showers did I take?" and "how many leaks were there?", which count no things."""
    is_sensed = group.value == "entity" and all(kind_of(thing).detects for thing in group.things)
    is_sensed &= slots.tense in ("past", "perfect") and not terms_in("devices") & set(group.terms)
    return is_sensed or (slots.said("self", "i") and slots.has("light"))


def _what(draft: Draft) -> str:
    slots = draft.slots
    is_done = slots.said("light", "do") or (slots.tense in ("did", "does") and slots.said("light", "spend"))
    if (
        draft.choice
        and draft.choice.link != "than"
        and (slots.find("compare") or slots.find("pick") or draft.choice.link == "or")
    ):
        return "which"
    if any(
        (own := slots.after(p)) and (own.slot == "self" or own.article)
        for p in slots.find("pick", "earliest", "latest")
    ):
        return "time"
    if slots.tense != "did" and any(p.words.endswith(" time") for p in slots.find("pick", "first", "last")):
        return "time"
    if draft.head.ask in (None, "list") and not is_done and not slots.said("verb", "contain"):
        if slots.find("pick", "first", "last", "earliest", "latest") or slots.find("ordinal"):
            return "time"
        if slots.find("total") or slots.find("pick", "longest", "shortest", *STATISTICS):
            return "duration"
        if draft.head.ask is None and (
            slots.find("state") or slots.find("someone") or slots.find("quantifier", "any")
        ):
            return "entity" if slots.left[0].slot == "state" else "whether"
    if slots.find("property") and not slots.find("limit"):
        return "property"
    names = slots.find("name")
    is_device = len(names) == 1 and all(
        getattr(t, "state_counts", None) and not kind_of(t).zones for t in names[0].things
    )
    if is_done and is_device and slots.tense == "present":
        # "What is the TV doing?"
        is_done = not slots.take("light", "do")
    if [p.value for p in names] == ["entity"] and not (
        is_done or draft.anchor or slots.find("verb") or slots.find("state")
    ):
        return "place" if slots.said("ask", "list") and "find" in slots.phrases[0].words else "status"
    if draft.head.ask == "how" or draft.head.ask is None:
        raise Declined("It doesn't read as a question that the record can answer")
    is_span = slots.find("name", "event") or (slots.find("name", "entity") and slots.find("state"))
    # "What is the least that I slept?"
    is_bounded = any(pick.article for pick in slots.find("pick", "most", "least")) and slots.said("self")
    if is_span and (
        (is_bounded and slots.tense == "present") or slots.find("pick", "longest", "shortest", *STATISTICS)
    ):
        return "duration"
    return "event" if is_done or (draft.anchor and len(slots.left) <= 1) else "entity"

"""Reads comparisons, numbers that limit, and words such as "per day"."""

from graphmem.core.times import DAY
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.reader.draft import Draft, bound_of
from graphmem.retrieval.questions.reader.limits import Limit
from graphmem.retrieval.questions.reader.slots import Slots
from graphmem.retrieval.questions.schema import CALENDAR_KEYS, KEYS

_NOUNS_OF_LENGTH = ("time", "length", "hour")


def read_comparison(draft: Draft) -> None:
    slots, fields, choice = draft.slots, draft.fields, draft.choice
    compare = slots.take("compare")
    slots.remove(*(noun for noun in slots.find("noun", "day") if noun.prep != "at" and noun.article == "my"))
    by: str | None
    if (
        slots.take("manner", "often")
        or (slots.take("noun", "times") and draft.want != "time")
        or (draft.head.ask == "many" and draft.want == "count")
        or slots.said("support")
        or (compare in ("more", "less") and _is_plural(slots))
    ):
        by = "count"
    elif (
        slots.take_all("noun", *_NOUNS_OF_LENGTH)
        or compare in ("longer", "shorter")
        or slots.find("pick", "longest", "shortest")
    ):
        by = "time"
    else:
        by = (
            "count"
            if any(
                p.value in ("use", "fire") and "watch" not in p.words
                for p in slots.phrases
                if p.slot == "verb"
            )
            or "visit" in " ".join(p.words for p in slots.phrases if p.slot == "verb")
            else None
        )
    draft.by, is_less = by, compare in ("less", "shorter")
    if choice and (choice.link in ("than", "versus") or draft.want == "difference"):
        if compare is None and choice.link == "than":
            raise Declined("What is compared couldn't be told")
        fields |= {
            "by": "count" if draft.want == "count" else by,
            "options": fields["options"][:: -1 if is_less else 1],
        }
        fields |= {"test": {"op": ">", "value": 0}} if draft.want == "whether" else {}
        draft.want = "difference" if draft.want in ("whether", "duration", "count", "difference") else "?"
    elif (
        choice
        and choice.link != "than"
        and (
            compare
            or draft.want == "which"
            or (slots.find("pick", "most", "least", "first", "last", "longest") and _is_chosen_among(draft))
        )
    ):
        pick = slots.take("pick", "most", "least", "first", "last", "longest", "shortest", "majority")
        pick = {"longest": "most", "majority": "most", "shortest": "least"}.get(pick, pick)
        pick = pick or (compare and ("least" if is_less else "most"))
        draft.want, draft.fields = (
            "which",
            fields | {"pick": pick, "by": by if pick in ("most", "least") else None},
        )
    elif compare and draft.want in KEYS:
        slots.add("pick", "least" if is_less else "most")
    elif compare:
        raise Declined(f"“{compare}” needs something to compare with")
    elif (
        choice
        and choice.link == "and"
        and (
            draft.want == "whether"
            or (draft.want in KEYS and (slots.said("quantifier", "both") or draft.want in CALENDAR_KEYS))
        )
    ):
        slots.take("quantifier", "both")
        fields["pick"] = "every"


def _is_chosen_among(draft: Draft) -> bool:
    """True if the alternatives are themselves what is asked for, as days are by "which day"."""
    assert draft.choice is not None
    first = draft.choice.parts[0][0]
    kinds = {"place": "location", "person": "entity"}
    return draft.want == "whether" or (
        first.value == kinds.get(draft.want, draft.want)
        if first.slot == "name"
        else draft.want in CALENDAR_KEYS
    )


def read_limit(draft: Draft) -> None:
    slots, fields = draft.slots, draft.fields
    for name in slots.find("property"):
        own = slots.after(name, "tense")
        if own and own.slot == "limit" and own.value.op and own.value.unit != "seconds":
            fields.setdefault("where", []).append({"name": name.value, **bound_of(own.value)})
            slots.remove(name, own, *slots.find("relation", "where"))
    for trait in slots.take_all("trait") if fields.get("events") else ():
        fields.setdefault("where", []).append(trait.value)
        slots.take("property", trait.value["name"])
    if draft.want == "property":
        fields["property"] = slots.take("property")
    limit: Limit | None = slots.take("limit")
    if (
        fields.get("events")
        and not (limit and limit.unit)
        and not slots.has("pick")
        and draft.want in ("whether", *KEYS)
    ):
        # "Two naps" and "more than 5 feeds" are so many times.
        counts = [
            p
            for p in slots.phrases
            if p.slot in ("number", "limit") and getattr(slots.after(p), "value", "") == "event"
        ]
        limit = (limit or Limit(None, slots.take("number"), None))._replace(unit="times") if counts else limit
    if limit and (limit.op, limit.unit) == (None, "times") and slots.find("pick", "first", "last"):
        # "The last 3 times"
        slots.add("number", limit.value)
        return
    if limit is None:
        return
    bound, by = bound_of(limit), "count" if limit.unit == "times" else "time"
    is_daily = bool(slots.find("each", "every", "day") or slots.find("per", "day"))
    if limit.unit not in ("seconds", "times", "days"):
        raise Declined("What the number limits couldn't be told")
    if limit.unit == "days" and draft.want == "whether":
        draft.want, draft.fields = "day", fields | {"count": True, "test": bound}
    elif limit.unit == "days":
        raise Declined("What the number of days limits couldn't be told")
    elif draft.want in (*KEYS, "streak") or (draft.want == "whether" and is_daily):
        fields |= {"having": bound, "by": by}
    elif draft.want == "whether" and (by == "count" or not _is_of_each(draft)):
        draft.want, fields["test"] = "count" if by == "count" else "duration", bound
    elif by == "time" and draft.want in ("whether", "count", "time"):
        slots.take("manner", "unbroken")
        fields |= {"having": bound, "still": None}
    else:
        raise Declined("What the number limits couldn't be told")


def _is_plural(slots: Slots) -> bool:
    """True if events are named as occasions: "runs", and not "running"."""
    return any(p.value == "event" and p.words.endswith("s") and not p.prep for p in slots.phrases)


def _is_of_each(draft: Draft) -> bool:
    """True if a length is asked of any one occasion, and not of their sum."""
    slots = draft.slots
    is_open = draft.has("events") and not draft.has("since", "until") and draft.scene.record.micros > 8 * DAY
    is_said = (
        slots.find("manner", "ever", "unbroken")
        or slots.find("quantifier", "any")
        or slots.said("verb", "leave")
    )
    return bool(
        is_said or ((_is_plural(slots) or is_open) and not (slots.find("total") or slots.find("pick")))
    )


def read_frequency(draft: Draft) -> None:
    slots, fields = draft.slots, draft.fields
    per, each = slots.take("per"), slots.take("each")
    for word in slots.find("quantifier", "all", "each"):
        following = slots.after(word)
        if following and following.slot == "period":
            # "All morning" is throughout it, and "every morning" is on each day.
            slots.remove(word)
            if word.words.startswith("all"):
                slots.add("manner", "whole")
            else:
                each = "every"
        elif word.value == "each" and draft.want in ("count", "duration") and draft.has("entities"):
            slots.remove(word)
            each = "entity"
    if per and each:
        raise Declined("The question has two ways to divide the time")
    if draft.want == "day" and per == "week" and draft.scene.record.micros <= 7 * DAY:
        return
    if draft.want in ("count", "duration") and (per or each):
        is_listed = each not in (None, "every") and not slots.find("pick") and not fields.get("test")
        fields |= {"per": per or {"every": "day"}.get(each, each)} | ({"pick": "each"} if is_listed else {})
    elif (
        (per or each) in ("day", "every")
        and draft.want in ("whether", *KEYS)
        and fields.get("pick") in (None, "every")
    ):
        fields |= {"per": "day", "pick": "every"}
    elif per or each:
        raise Declined("That can't be asked for each day or place")
    if slots.take("manner", "whole"):
        fields["throughout"] = True

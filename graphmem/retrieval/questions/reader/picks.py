"""Reads the words that choose among what was found: "not", "most", "second", "all"."""

from collections import Counter
from datetime import timedelta

from graphmem.core.times import DAY
from graphmem.episodic.history.calendar import WEEKDAYS
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.reader.draft import ANY, TIMES, Draft
from graphmem.retrieval.questions.schema import CALENDAR_KEYS, KEYS, STATISTICS


def read_negation(draft: Draft) -> None:
    slots, fields = draft.slots, draft.fields
    if not (negation := slots.take("negation")):
        return
    is_now = (slots.tense == "present" and not draft.has(*TIMES)) or "at" in fields
    is_listed = draft.want in KEYS and not (
        draft.want in ("entity", "person") and is_now and not draft.has("events")
    )
    is_missed = negation in ("skip", "forget") or (negation, draft.want) == ("not", "time")
    if (
        is_missed
        and draft.want in ("whether", "time", "count")
        and draft.has("events")
        and not draft.has("entities")
    ):
        _read_missed(draft)
    elif draft.want == "streak" or (
        negation in ("not", "skip") and is_listed and not slots.find("manner", "whole")
    ):
        fields["pick"] = "never"
    elif (
        negation != "forget"
        and draft.has("state", "locations")
        and not draft.has("events", "edge")
        and (draft.want != "whether" or is_now or negation == "away")
    ):
        fields["negated"] = True
    else:
        raise Declined("What is denied couldn't be told")


def _read_missed(draft: Draft) -> None:
    """Reads what is missed as the days without it, of those that are over and on which it is usual."""
    slots, fields, weeks = draft.slots, draft.fields, draft.scene.record.micros / (7 * DAY)
    if weeks >= 3 and not draft.has("weekdays"):
        days = Counter(WEEKDAYS[day.weekday()] for day in draft.days())
        usual = [day for day in WEEKDAYS if days[day] > weeks / 2]
        fields["weekdays"] = usual if len(usual) < len(WEEKDAYS) else None
    else:
        usual = list(WEEKDAYS) * draft.is_daily()
    if not usual:
        raise Declined("That has no usual days, on which it could have been missed")
    is_open = (
        slots.take("quantifier", "any") or slots.has("manner") or draft.want != "whether" or draft.periods
    )
    if not is_open or fields.get("since", draft.midnight - timedelta(1)) >= draft.midnight:
        raise Declined("The day isn't over; ask whether that has happened today")
    fields |= ANY if draft.want == "whether" else {"count": draft.want == "count"}
    fields["until"] = min(fields.get("until", draft.midnight), draft.midnight)
    limit = {"first": 1, "last": -1}.get(slots.take("pick", "first", "last"))
    draft.want, fields["pick"], fields["limit"] = "day", "never", limit


def read_pick(draft: Draft) -> None:
    slots, fields, want = draft.slots, draft.fields, draft.want
    if want in ("count", "duration", "difference", "which", "share", *KEYS):
        slots.take("total")
    if (
        want == "duration"
        and slots.said("total")
        and len(fields.get("entities", ())) > 1
        and not slots.said("manner", "together")
    ):
        fields["summed"] = True
    if slots.find("pick", "mean") and slots.find("pick", "usual"):
        slots.take("pick", "usual")
    pick, nth, number = (
        slots.take("pick") or ("usual" if fields.pop("usual", None) else None),
        slots.take("ordinal"),
        slots.take("number"),
    )
    is_one = bool(slots.take("noun", "session") or slots.take("manner", "unbroken"))
    is_one |= any(
        p.value == "event" and (p.article or p.words.endswith("s")) and p.slot == "name"
        for p in slots.phrases
    )
    is_one |= any(
        p.slot == "noun" and p.words in ("length", "duration") for p in slots.phrases
    ) and not slots.said("total")
    if steps := slots.take_all("step"):
        # "And before that?" goes one further back each time.
        way = "last" if steps[0].value == "back" else "first"
        if len({step.value for step in steps}) > 1 or (pick or ("last" if want == "place" else None)) != way:
            raise Declined(f"What “{steps[0].words}” refers to couldn't be told")
        pick, nth = way, (nth or 1) + len(steps)
        fields |= {"of": "stays"} if want == "place" and fields.get("entities") else {}
    if pick == "previous" and want == "place" and fields.get("entities"):
        pick, nth, fields["of"] = "last", 2, "stays"
    if nth:
        fields["nth"], pick = nth, pick or "first"
    if number:
        if pick not in ("first", "last", "most", "least") or number != int(number):
            raise Declined(f"What {number:g} counts couldn't be told")
        fields["limit"], pick = (
            int(number) * (-1 if pick == "last" else 1),
            pick if pick in ("most", "least") else None,
        )
    if pick is None:
        return
    if fields.get("pick"):
        raise Declined("The question picks in two ways")
    fields["pick"] = _picked(draft, "most" if pick == "majority" and want != "whether" else pick, is_one)


def _picked(draft: Draft, pick: str, is_one: bool) -> str | None:
    """Returns what a word such as "most" or "usually" picks, which depends on what is wanted."""
    want, fields = draft.want, draft.fields
    if want == "whether" and pick == "majority":
        draft.want, fields["test"] = "share", {"op": ">", "value": 50}
        return None
    if want in ("duration", "count") and pick in ("usual", *STATISTICS):
        is_of_spans = (
            want == "duration"
            and (is_one or (pick != "usual" and not fields.get("events")))
            and not fields.get("per")
        )
        fields |= {} if is_of_spans else {"per": fields.get("per", "day")}
        return (
            "mean"
            if pick == "usual" and is_of_spans
            else None
            if pick in ("usual", "mean") and not is_of_spans
            else pick
        )
    if want == "duration" and fields.get("per") and pick in ("longest", "shortest"):
        return "most" if pick == "longest" else "least"
    if want in ("duration", "gap") and pick in ("most", "least") and not fields.get("per"):
        return "longest" if pick == "most" else "shortest"
    if want == "gap" and pick == "usual":
        return "median"
    if want in KEYS:
        if pick in ("longest", "shortest") and not is_one:
            pick = "most" if pick == "longest" else "least"
        if pick == "usual" and not (want == "place" and fields.get("entities")):
            pick, draft.by = "most", draft.by or ("count" if draft.anchor else None)
        if pick in ("most", "least"):
            fields["by"] = fields.get("by") or draft.by
            return (
                {"most": "longest", "least": "shortest"}[pick]
                if draft.slots.said("manner", "unbroken")
                else pick
            )
        if (
            pick in ("first", "last")
            and draft.anchor
            and draft.anchor[0] in ("after", "before")
            and not fields.get("nth")
        ):
            return pick if (pick == "first") != (draft.anchor[0] == "after") else None
    return "last" if pick == "latest" and want not in ("time", *CALENDAR_KEYS) else pick


def read_quantifier(draft: Draft) -> None:
    slots, fields = draft.slots, draft.fields
    quantifier = slots.take("quantifier") or (
        "all" if fields.pop("all", None) and draft.want == "whether" else None
    )
    is_several = len(draft.subject.entities) > 1 or len(fields.get("entities", ())) > 1
    fields.pop("all", None)
    if slots.take("manner", "together") or (quantifier == "both" and draft.want != "whether"):
        fields |= {"together": is_several or None} | ({"of": "stays"} if draft.subject.is_bare else {})
        if not is_several:
            raise Declined("Who was together couldn't be told")
        if fields.get("events"):
            fields |= {"together": None, "involving": fields.pop("entities")}
    elif draft.want == "whether":
        is_plural = (
            is_several
            and quantifier is None
            and draft.has("state")
            and not any(p.article in ("a", "an") for p in slots.phrases if p.slot == "name")
        )
        quantifier = "all" if quantifier in ("both", "each") or is_plural else quantifier
        if quantifier in ("all", "none") and (
            (fields.get("events") and not fields.get("entities"))
            or fields.get("pick")
            or fields.get("throughout")
        ):
            raise Declined("What “all” or “none” ranges over couldn't be told")
        fields["quantifier"] = quantifier
    elif quantifier in ("none", "each") or (
        quantifier == "all" and draft.want not in KEYS and draft.has("state")
    ):
        fields["together"] = quantifier == "all" or None
        if quantifier != "all":
            raise Declined(f"What “{quantifier}” ranges over couldn't be told")

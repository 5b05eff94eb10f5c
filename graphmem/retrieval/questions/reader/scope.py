"""Reads what a question ranges over: its subject, its alternatives, and the clause that sets its time."""

from graphmem.core.records import Entity
from graphmem.core.times import DAY
from graphmem.episodic.history.span_table import END, ORIGIN
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.reader.clauses import time_fields
from graphmem.retrieval.questions.reader.draft import Draft
from graphmem.retrieval.questions.reader.naming import names_of
from graphmem.retrieval.questions.reader.phrases import Phrase
from graphmem.retrieval.questions.reader.slots import Fields, Slots
from graphmem.retrieval.questions.reader.subjects import Subject

_OVER_PERIODS = ("count", "whether", "duration", "reading", "day")


def read_subject(draft: Draft) -> None:
    slots, choice = draft.slots, draft.choice
    _leave_out(draft)
    group = draft.head.group or next(filter(None, (slots.after(q) for q in slots.find("quantifier"))), None)
    if stream := slots.take("stream"):
        if not slots.find("verb", "see") and draft.scene.snapshot.named(stream, Entity):
            raise Declined(f"What “{stream}” has to do with the question couldn't be told")
        draft.fields["stream"] = stream
    shared = [p for p in slots.left if p.slot in ("name", "state", "verb", "light", "support", "self")]
    is_list = (
        choice
        and choice.link in ("and", "or")
        and all(part[0].value == "entity" and len(part) == 1 for part in choice.parts)
    )
    if (
        choice
        and is_list
        and draft.want not in ("which", "difference")
        and not (slots.find("compare") or slots.find("pick", "most", "least", "first", "last"))
    ):
        parts = [_part(draft, shared, part, group) for part in choice.parts]
        draft.subject, draft.choice = parts[0][0], None
        draft.fields |= parts[0][1] | {
            "entities": [name for _, own in parts for name in own.get("entities", ())]
        }
        draft.fields["all"] = choice.link == "and"
    elif choice:
        parts = [_part(draft, shared, part, group) for part in choice.parts]
        draft.subject, options = parts[0][0], [own for _, own in parts]
        common = {
            name: value
            for name, value in options[0].items()
            if all(own.get(name) == value for own in options)
        }
        draft.fields |= common | {
            "options": [{n: v for n, v in own.items() if n not in common} for own in options]
        }
    else:
        draft.subject = Subject(draft.scene, slots, draft.want, group)
        draft.fields |= draft.subject.filters() | time_fields(draft.scene, draft.periods)
    slots.remove(*shared if choice else ())
    if draft.fields.get("events") or any(option.get("events") for option in draft.fields.get("options", ())):
        slots.take("noun", "event")
        slots.take_all("prep", "with", *(["from"] if draft.want == "place" else []))
    if (
        draft.want in ("entity", "person")
        and draft.fields.get("entities")
        and not draft.head.group
        and draft.fields.get("events")
    ):
        # In "what did Ana pick up?", Ana is no candidate.
        draft.fields["involving"] = draft.fields.pop("entities")


def read_anchor(draft: Draft) -> None:
    if draft.want in ("gap", "duration") and not draft.choice and draft.slots.take("link", "between"):
        draft.want = "gap"
    if draft.want == "gap" and draft.choice and draft.choice.link == "and":
        draft.want = "duration"
    if (
        draft.want == "duration"
        and draft.choice
        and (draft.slots.said("link", "between") or draft.slots.said("noun", "gap"))
    ):
        # "How long between eating and sleeping?"
        first, second = draft.fields.pop("options")
        draft.want, draft.choice, draft.fields = "elapsed", None, draft.fields | second | {"after": first}
    if draft.anchor is None:
        return
    relation, clause = draft.anchor
    anchor = Subject(draft.scene, clause, "anchor")
    if any(phrase.words in ("it", "them") for phrase in clause.phrases) and not anchor.entities:
        anchor.entities = draft.subject.entities
        clause.take_all("self", "they")
    draft.fields[relation] = anchor.filters() | (
        {"negated": True} if clause.take("negation", "not", "away") else {}
    )
    pick = clause.take("pick", "first", "last")
    clause.finish()
    if anchor.is_bare:
        raise Declined("What the question is timed by couldn't be told")
    if pick and len(
        spans := draft.occasions(draft.fields[relation] | time_fields(draft.scene, draft.periods))
    ):
        # "After my last run" goes by that one alone.
        start, end = (spans[edge].item(-(pick == "last")) for edge in (ORIGIN, END))
        draft.fields[relation] |= {
            "since": draft.scene.snapshot.when(start),
            "until": draft.scene.snapshot.when(end + 1),
        }
    if draft.fields.get("entities") and draft.want == "place" and anchor.places and not anchor.entities:
        draft.fields[relation]["entities"] = draft.fields["entities"]
    if relation in ("since", "after", "before"):
        _read_milestone(draft, relation)
    asked = next((p for p in draft.slots.phrases if p.slot == "ask"), None)
    if (
        draft.want == "duration"
        and relation == "after"
        and asked
        and getattr(draft.slots.after(asked), "slot", "") == "relation"
    ):
        draft.want = "elapsed"


def _part(
    draft: Draft, shared: list[Phrase], part: list[Phrase], group: Phrase | None
) -> tuple[Subject, Fields]:
    """Reads one alternative, with all that the alternatives share."""
    own = Slots([*draft.slots.phrases, *(phrase for phrase in part if phrase not in draft.slots.phrases)])
    own.left = [phrase for phrase in own.phrases if phrase in shared or phrase in part]
    periods, subject = own.take_all("period"), Subject(draft.scene, own, draft.want, group)
    fields = subject.filters() | time_fields(draft.scene, draft.periods + periods)
    own.finish()
    return subject, fields


def _leave_out(draft: Draft) -> None:
    for mark in draft.slots.take_all("negation", "except"):
        if (name := draft.slots.after(mark)) is None or name.slot != "name":
            raise Declined(f"What “{mark.words}” leaves out couldn't be told")
        draft.slots.remove(name)
        draft.fields.setdefault("exclude", []).extend(names_of(draft.scene, name.exact or name.things))


def _read_milestone(draft: Draft, relation: str) -> None:
    """Reads "since I moved" as a period, and "before I moved" too if that happened once in a long record."""
    is_long = draft.scene.record.micros > 31 * DAY and not draft.periods and draft.want in _OVER_PERIODS
    if relation != "since" and not is_long:
        return
    spans = draft.occasions(draft.fields[relation])
    if relation == "since" and (draft.periods or not len(spans)):
        raise Declined("Since when that is asked couldn't be told")
    if relation == "since" or len(spans) == 1:
        del draft.fields[relation]
        draft.anchor, start = None, spans[ORIGIN].item(-1)
        draft.fields["until" if relation == "before" else "since"] = draft.scene.snapshot.when(
            start + (relation != "before")
        )

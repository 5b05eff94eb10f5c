"""Declines a query that could be run, but would answer something other than what was asked."""

from graphmem.core.records import Entity, Event
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.reader.draft import Draft
from graphmem.retrieval.questions.reader.names import words_of
from graphmem.retrieval.questions.reader.phrases import Phrase


def check(draft: Draft) -> None:
    fields, want, subject, slots = draft.fields, draft.want, draft.subject, draft.slots
    has_subject = draft.has(
        "entities", "events", "locations", "state", "kind", "of", "stream", "involving", "above", "below"
    )
    is_listed = draft.head.ask == "list" and draft.head.group is not None
    if subject.is_bare and (is_listed or (want in ("entity", "whether") and _is_of_existence(draft))):
        is_placed = not is_listed and want == "whether" and all(each.place >= 0 for each in subject.entities)
        fields |= {"of": "stays"} if is_placed and "at" in fields else {"of": "sightings", "at": None}
    elif (
        subject.is_bare
        and not draft.has("events", "locations", "state", "of", "above", "below", "involving")
        and want not in ("place", "status", "state", "property", "event")
    ):
        raise Declined("What is asked of that couldn't be told")
    if (
        draft.head.counts
        and draft.head.group
        and any(_is_a_heap(each, draft.head.group) for each in subject.entities)
    ):
        raise Declined(f"The record doesn't tell one of the {draft.head.group.words} from another")
    if (
        draft.head.ask == "many"
        and want == "count"
        and not (draft.has("events", "state") or slots.said("noun") or slots.said("self"))
    ):
        raise Declined("What is to be counted couldn't be told")
    is_of_amount = draft.head.ask == "much" and slots.said("light", "spend") and not slots.said("noun")
    if (
        want == "duration"
        and is_of_amount
        and all(phrase.prep for phrase in slots.phrases if phrase.slot == "name")
    ):
        raise Declined("How much of what is asked for couldn't be told")
    is_of_object = want == "entity" and not (draft.head.group or slots.said("verb", "use", "see"))
    if is_of_object and subject.events and all(map(_has_its_object, subject.events)):
        raise Declined("The record says what was around then, and no more")
    if not has_subject and want not in ("place", "event"):
        raise Declined("What the question is about couldn't be told")
    own = {"event": "events", "place": "locations", "state": "state"}.get(want)
    if (own and draft.has(own) and not (draft.head.group or fields.get("options"))) or (
        want == "event" and draft.has("state")
    ):
        raise Declined("What is asked of that isn't recorded")
    if want == "entity" and draft.has("entities") and not draft.head.group:
        raise Declined("What is asked of that isn't recorded")
    is_lasting = draft.has("state") or (fields.get("quantifier") == "none" and draft.has("locations"))
    if fields.get("quantifier") in ("all", "none") and is_lasting and not draft.has("at", "edge"):
        raise Declined("Whether that means at some time or throughout couldn't be told; ask about a moment")
    is_own = (
        slots.said("self", "i")
        and not draft.has("entities", "stream", "state")
        and draft.scene.stream is None
    )
    people = (
        [s for s in draft.scene.snapshot.index.streams if draft.scene.snapshot.named(s, Entity)]
        if is_own
        else []
    )
    if len(people) > 1 and not draft.has("of"):
        raise Declined("Several people are observed here, so who “I” is isn't known; give their stream")


def _is_of_existence(draft: Draft) -> bool:
    """True for "is there a stool?" and "how many lights are there?"."""
    return (
        draft.slots.tense == "present"
        and any(phrase.words == "there" for phrase in draft.slots.phrases)
        and bool(draft.subject.entities)
    )


def _is_a_heap(entity: Entity, group: Phrase) -> bool:
    """True if an entity is known only by a label that may stand for several things, as "pillows" does."""
    is_numbered = entity.label[-1].isdigit()
    return not (entity.guid or is_numbered) and (entity in group.exact or entity.label.endswith("s"))


def _has_its_object(event: Event) -> bool:
    """True for "cook dinner", where the stove is not what was cooked, and false for "pick up"."""
    words = words_of(event.label)
    return (
        len(words) > 1
        and len(words[-1]) > 2
        and not words[-1].endswith(("ing", "down", "off", "out", "away", "back"))
    )

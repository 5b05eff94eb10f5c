"""Reads the questions about causes and routines: why, what happens when, what is usual, and a summary."""

from graphmem.core.records import NOWHERE, Event
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader.clauses import anchor_of, time_fields
from graphmem.retrieval.questions.reader.heads import Head
from graphmem.retrieval.questions.reader.slots import Fields, Slots
from graphmem.retrieval.questions.reader.subjects import Subject


def cause_query(scene: Scene, slots: Slots, head: Head) -> Fields | None:
    """Reads "why did the light come on?" and "why is it on?"."""
    if head.want != "why":
        return None
    if slots.find("negation"):
        raise Declined("Why something didn't happen is not known")
    if slots.tense in ("does", "will") and not slots.find("period"):
        slots.take("pick", "usual")
        return _happening(scene, slots) | {"want": "cause", "pick": "usual"}
    slots.take("pick", "last")
    is_now = bool(slots.take_all("manner", "now", "still")) or slots.tense == "present"
    fields = _happening(scene, slots) | time_fields(scene, slots.take_all("period"))
    if is_now and "state" in fields and not fields.keys() & {"edge", "since", "until", "at"}:
        fields["at"] = scene.snapshot.when(scene.now)
    return fields | {"want": "cause"}


def effects_query(scene: Scene, slots: Slots, head: Head) -> Fields | None:
    """Reads "what happens when the door opens?"."""
    asks_of_rule = [p for p in slots.find("light", "do") if p.words in ("happens", "occurs")]
    is_when = any(p.words in ("when", "whenever") for p in slots.find("relation", "during"))
    if head.want != "what" or not (asks_of_rule and is_when):
        return None
    slots.remove(asks_of_rule[0])
    slots.take("pick", "usual")
    _, clause = anchor_of(slots) or (None, slots)
    clause.take("someone", "any person")
    fields = _happening(scene, clause)
    clause.finish()
    return fields | {"want": "effects"}


def routines_query(scene: Scene, slots: Slots, head: Head) -> Fields | None:
    """Reads "what is my morning routine?", and "what is breakfast?" of a routine with that name."""
    if head.ask not in ("what", "list", None) or slots.tense not in (None, "present", "does", "perfect"):
        return None
    names = [p for p in slots.find("name", "event") if all(e.routine != NOWHERE for e in p.exact or p.things)]
    is_defined = head.want == "what" and slots.tense == "present" and len(slots.phrases) == 3 and names
    if not (head.want == "routine" or slots.take("noun", "routine") or is_defined):
        return None
    slots.remove(*names)
    slots.take_all("pick", "usual")
    slots.take("per", "day")
    times = time_fields(scene, periods := slots.take_all("period"))
    if any(phrase.value.is_dated or phrase.value.is_relative for phrase in periods) and "since" in times:
        raise Declined("Routines are those of a time of day or of weekdays; for one day, ask for a summary")
    events = [event.label for phrase in names for event in phrase.exact or phrase.things]
    return times | {"want": "routines", "events": events}


def summary_query(scene: Scene, slots: Slots, head: Head) -> Fields | None:
    """Reads "summarise yesterday", where something more than words has been observed."""
    is_asked = any(p.slot == "ask" and p.words.startswith(("summar", "recap")) for p in slots.phrases)
    others = [p for p in slots.left if p.slot not in ("period", "filler", "self")]
    if not is_asked or others or head.want not in ("what", "day") or not slots.find("period"):
        return None
    if not any(isinstance(thing, Event) for thing in scene.snapshot.index.things.values()):
        return None
    return time_fields(scene, slots.take_all("period")) | {"want": "summary"}


def _happening(scene: Scene, slots: Slots) -> Fields:
    """Returns the filters of an event, or of an entity's coming into a state."""
    fields = Subject(scene, slots, "time").filters()
    slots.take("light", "do")
    if not (fields.get("events") or (fields.get("entities") and "state" in fields)):
        raise Declined("Causes are known only of events, and of changes of state")
    return fields

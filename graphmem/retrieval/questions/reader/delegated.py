"""Reads the questions that other capabilities answer: notes, changes, what comes next, and objects."""

from graphmem.core.records import Entity
from graphmem.episodic.history.selecting import is_person
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader.clauses import anchor_of, time_fields
from graphmem.retrieval.questions.reader.draft import ANY
from graphmem.retrieval.questions.reader.heads import Head
from graphmem.retrieval.questions.reader.naming import names_of
from graphmem.retrieval.questions.reader.slots import Fields, Slots
from graphmem.retrieval.questions.reader.subjects import Subject


def notes_query(scene: Scene, slots: Slots, head: Head) -> Fields | None:
    if not slots.take_all("verb", "say"):
        return None
    fields: Fields = {"want": "notes"}
    for phrase in slots.take_all("name"):
        before = slots.phrases[slots.phrases.index(phrase) - 1]
        role = (
            "entities" if phrase.prep == "about" or (before.value == "say" and not phrase.prep) else "actor"
        )
        thing = (phrase.exact or phrase.things)[0]
        if role in fields or (
            role == "actor"
            and (phrase.prep in ("with", "to") or not (isinstance(thing, Entity) and is_person(scene, thing)))
        ):
            raise Declined(f"What “{phrase.words}” has to do with the notes couldn't be told")
        fields[role] = [thing.label] if role == "entities" else thing.label
    pronouns = {phrase.words for phrase in slots.find("self")} & {"i", "you"}
    if len(pronouns) == 1 and "actor" not in fields:
        # In a chat of a user and an assistant, "I" and "you" are those two.
        name = "user" if "i" in pronouns else "assistant"
        fields["actor"] = name if scene.snapshot.labelled(name, Entity) else None
    periods, picks = slots.take_all("period"), slots.find("pick")
    pick = slots.take("pick", "first", "last", "latest", "previous")
    following = slots.after(picks[0]) if picks else None
    # "Last time" and "our last chat" are the conversation before this one, and "the last message" is one
    # note.
    is_of_talk = (
        following
        and not following.words.startswith(("message", "thing"))
        and (picks[0].article or pick == "previous")
    )
    if pick and ("time" in picks[0].words or is_of_talk):
        pick = "previous" if pick != "first" else "?"
    if not (periods or pick or "entities" in fields) or head.want not in (
        "what",
        "entity",
        "whether",
        "count",
    ):
        raise Declined("Notes are listed for a period, and found by their words with recall")
    slots.take_all("noun", "thing", "day")
    slots.take("someone", "any thing")
    if pronouns == {"i", "you"}:
        slots.take_all("link", "and")
    fields |= time_fields(scene, periods) | {"pick": "last" if pick == "latest" else pick}
    return fields | (ANY if head.want == "whether" else {"count": head.want == "count"})


def changes_query(scene: Scene, slots: Slots, head: Head) -> Fields | None:
    if head.ask == "much" or not (verb := slots.take("verb", "change", "odd")):
        return None
    if head.want not in ("what", "whether", "entity", "event", "count"):
        raise Declined("That can't be asked of what changed or was unusual")
    slots.take("someone", "any thing")
    slots.take("quantifier", "any")
    slots.take("noun", "thing", "event")
    fields = Subject(scene, slots, "status").filters() | time_fields(scene, slots.take_all("period"))
    fields["want"] = "unusual" if verb == "odd" else "changes"
    return fields | (ANY if head.want == "whether" else {"count": head.counts or head.want == "count"})


def prediction_query(scene: Scene, slots: Slots, head: Head) -> Fields | None:
    if slots.tense in ("past", "did") or not slots.take_all("manner", "next") + slots.take_all(
        "tense", "will"
    ):
        return None
    anchor = anchor_of(slots)
    slots.take("verb", "go", "move")
    slots.take("pick", "usual")
    fields = Subject(scene, slots, "status").filters() | {"want": "next"}
    if head.want not in ("what", "event", "place") or ("entities" in fields and head.want != "place"):
        raise Declined("Only the next event or place can be predicted")
    if anchor:
        fields[anchor[0]] = Subject(scene, anchor[1], "status").filters()
        anchor[1].finish()
    return fields | ({"of": "visits"} if head.want == "place" and "entities" not in fields else {})


def objects_query(scene: Scene, slots: Slots, head: Head) -> Fields | None:
    """Reads where to look for a thing, which is nearest, and how many of a category there are."""
    names = slots.find("name", "entity")
    if head.want == "place" and slots.take("manner", "would"):
        words = slots.take_all("name") + slots.take_all("unknown") + slots.take_all("part")
        slots.take("verb", "see", "put")
        return {"want": "search", "category": " ".join(p.words for p in slots.phrases if p in words)}
    is_of_all = head.counts and head.want == "entity" and not head.group and slots.tense == "present"
    if is_of_all and [phrase.words for phrase in slots.left if phrase.slot != "tense"] == ["there"]:
        return {"want": "instances", "count": True}
    is_nearest = slots.take("manner", "nearest")
    is_count = head.counts and head.group and slots.tense in ("present", "does") and not slots.find("state")
    if not names or not (is_nearest or is_count):
        return None
    if is_nearest and [phrase.prep for phrase in names] == ["to"] and head.want in ("entity", "what"):
        # "The closest thing to the box"
        slots.remove(*names, *slots.find("noun", "thing"))
        return {"want": "nearest", "entities": names_of(scene, names[0].exact or names[0].things)}
    members = [each for each in names[0].things if each.positioned_at is not None]
    categories = {each.category for each in members}
    if is_count and (len(categories) != 1 or None in categories):
        return None
    if len(categories) != 1 or None in categories or head.want not in ("place", "entity", "what"):
        raise Declined(f"“{names[0].words}” is no category of things with positions")
    slots.remove(names[0])
    slots.take("manner", "now")
    if is_count:
        places = Subject(scene, slots, "status").filters()
        return places | {"want": "instances", "category": members[0].category, "count": True}
    others = [phrase for phrase in slots.take_all("name", "entity") if phrase.prep == "to"]
    if len(others) < len(names) - 1:
        raise Declined("What it should be near to couldn't be told")
    entities = [name for phrase in others for name in names_of(scene, phrase.exact or phrase.things)]
    return {"want": "nearest", "category": members[0].category, "entities": entities}

"""The head of a question: the words that say what kind of answer is wanted."""

from typing import NamedTuple

from graphmem.engine.text.clock import DAY
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.reader.phrases import Phrase
from graphmem.retrieval.questions.reader.slots import Slots

# What a noun asks for, where that isn't its own name. "what" leaves it to the rest of the question.
_WANTS = {"length": "duration", "times": "time", "session": "time", "thing": "entity"}
_COUNTED = {"length": "duration", "hour": "duration", "time": "count", "times": "count", "session": "count"}
_BEFORE_NOUN = ("tense", "pick", "total", "manner", "quantifier", "number", "ordinal", "per", "compare")
_OF_LENGTH = ("most", "least", "longest", "shortest", "mean", "median")


class Head(NamedTuple):
    """`counts` asks how many the list has. `group` is the name in "which doors" or "how many lights"."""

    want: str
    counts: bool = False
    group: Phrase | None = None
    # The value of the question word, or None in a fragment.
    ask: str | None = None


def head_of(slots: Slots) -> Head:
    """Takes the question word, and the noun that says what it asks for."""
    asks = slots.find("ask")
    is_lead_in = len(asks) > 1 and asks[0].value in ("list", "what", "count", "how")
    # "Tell me where…", "what is the number of…"
    if is_lead_in and slots.after(asks[0], "tense", "total", "pick", "self", "someone") is asks[1]:
        slots.remove(asks.pop(0), *slots.find("someone", "all person"))
    elif [each.value for each in asks] == ["how", "difference"]:
        # "How does this month compare with the last?"
        slots.remove(asks.pop(0))
    ask, first = (
        slots.take("ask"),
        next((p for p in slots.phrases if p.slot not in ("filler", "period")), None),
    )
    if first and first.slot == "tense" and ask not in (None, "if"):
        raise Declined(f"“{asks[0].words}” couldn't be fitted into a question of yes or no")
    if (
        first
        and first.slot == "verb"
        and not ask
        and slots.find("state")
        and not first.words.endswith(("ed", "ing", "left"))
    ):
        raise Declined("That reads as a command, and only questions are answered")
    if ask == "if" or (ask is None and first and first.slot == "tense"):
        return Head("whether", ask="if")
    if ask in (None, "what", "list", "many", "much"):
        return _by_noun(slots, ask, asks[0] if asks else None)
    other = next((p for p in slots.left if p.prep in ("with", "to") and p.slot in ("name", "period")), None)
    if ask == "difference" and other and not slots.find("link"):
        # "Compare this week with last week"
        link = Phrase("link", "versus", "with")
        slots.phrases.insert(slots.phrases.index(other), link)
        slots.left.append(link)
    if ask == "count":
        slots.take("noun", "times", "session")
    if ask == "time" and slots.find("pick", "first", "last"):
        slots.remove(*(noun for noun in slots.find("noun", "day") if noun.words == "date"))
    return Head("time" if ask == "since" else ask, ask=ask)


def _by_noun(slots: Slots, ask: str | None, phrase: Phrase | None) -> Head:
    later = slots.phrases[slots.phrases.index(phrase) + 1 :] if phrase else slots.phrases
    noun = next((p for p in later if p.slot not in (*_BEFORE_NOUN, "filler")), None)
    is_adjacent = noun is not None and not any(p.slot == "tense" for p in later[: later.index(noun)])
    is_of_name = False
    if noun and noun.slot == "name" and (following := slots.after(noun)) and following.slot == "noun":
        is_of_name = True
        # "my total walking time", "how many gym visits"
        noun = (
            following
            if following.value in ("time", "length", "times", "session", "place", "gap", "streak", "state")
            and not following.prep
            else noun
        )
    if noun and noun.slot == "someone" and noun.value.startswith("all"):
        slots.remove(noun)
        return Head("person" if noun.value.endswith("person") else "entity", ask=ask)
    if noun and noun.slot == "name" and is_adjacent and phrase and not noun.prep.strip("of"):
        if noun.value == "event" and ask in ("many", "much"):
            return Head("count" if ask == "many" or slots.find("support") else "duration", ask=ask)
        if noun.value != "event" and ask != "much" and (ask != "list" or noun.words.endswith("s")):
            return Head("entity" if noun.value == "entity" else "place", ask == "many", noun, ask)
    if noun and noun.slot == "period" and noun.value.hours and is_adjacent and ask in ("many", "what"):
        # "How many mornings" counts days, but a night lies in two of them.
        if noun.value.hours[1] <= DAY:
            return Head("day", ask == "many", ask=ask)
        if ask == "what":
            return Head("time")
        if not slots.find("limit"):
            raise Declined("Nights can't be counted; ask how often it was at night")
    # "What was in the room?" asks for no room.
    is_governed = noun is not None and not is_adjacent and noun.prep in ("at", "to", "from", "with")
    if not noun or noun.slot != "noun" or is_governed or (noun.value == "reading" and ask != "many"):
        return Head({"many": "count", "much": "duration"}.get(ask or "", "what"), ask=ask)
    slots.remove(noun)
    if ask in ("many", "much"):
        want = "duration" if ask == "much" and noun.value == "time" else _COUNTED.get(noun.value)
        if ask == "much" and want != "duration":
            raise Declined(f"“How much {noun.words}” couldn't be read")
        is_list = want is None and noun.value != "streak"
        return Head(want or _WANTS.get(noun.value, noun.value), is_list, ask=ask)
    is_amount = (
        slots.said("total")
        or slots.said("pick", *_OF_LENGTH)
        or slots.said("per")
        or slots.said("light", "spend")
    )
    is_amount |= is_of_name or slots.said("pick", "deviation")
    is_amount &= not (
        is_adjacent and phrase is not None and ask == "what" and noun.value == "time" and later[0] is noun
    )
    if (
        noun.value in ("time", "session", "hour")
        and is_amount
        and noun.words != "hour"
        and not slots.said("noun", "gap")
    ):
        return Head("duration", ask=ask)
    if noun.value == "thing" and (
        slots.said("light", "do") or (slots.said("tense", "does") and slots.said("self", "i"))
    ):
        return Head("event", ask=ask)
    return Head(_WANTS.get(noun.value, noun.value), ask=ask)

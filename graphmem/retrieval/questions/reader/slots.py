"""One reading of a question as slots. A rule takes what it understands, and what is left declines it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.reader.phrases import Phrase

Fields = dict[str, Any]

# A preposition or an article passes over these to the noun that it belongs to.
_MODIFIERS = ("pick", "quantifier", "ordinal", "number", "filler", "total", "manner")
# A tense and "I" shape the query without being taken.
_CONTEXT = ("filler", "tense")


class Slots:
    """`phrases` are all of them in order, and `left` are those that no rule has taken."""

    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self.phrases = list(phrases)
        self.left = list(self.phrases)
        self.prepositions: set[str] = set()

    @classmethod
    def of(cls, phrases: list[Phrase]) -> "Slots":
        """Makes each preposition part of the phrase that it governs."""
        joined: list[Phrase] = []
        prep, article, pause = "", "", False
        for phrase in phrases:
            pause |= phrase.pause
            if phrase.slot == "prep":
                prep = phrase.value
                continue
            is_second = phrase.words == "do" and any(each.value in ("does", "did") for each in joined)
            if phrase.value in ("does", "did") and joined and (joined[-1].value == "i" or is_second):
                # In "what I did" and "what does Ana do", that is the verb.
                joined += [phrase] * (phrase.value == "did")
                phrase = replace(phrase, slot="light", value="do")
            prep, article = "" if phrase.pause else prep, phrase.article or article
            joined.append(replace(phrase, prep=prep, article=article, pause=pause))
            prep, article, pause = (prep, article, False) if phrase.slot in _MODIFIERS else ("", "", False)
        if prep in ("from", "with", "by", "about", "near"):
            joined.append(Phrase("prep", prep, phrases[-1].words))
        slots = cls(joined)
        slots.prepositions = {phrase.words for phrase in phrases if phrase.slot == "prep"}
        return slots

    def find(self, slot: str, *values: Any) -> list[Phrase]:
        """Returns the phrases that are left in a slot, with one of the values if any are given."""
        return [p for p in self.left if p.slot == slot and (not values or p.value in values)]

    def has(self, *slots: str) -> bool:
        """True if a phrase is left in any of the slots."""
        return any(phrase.slot in slots for phrase in self.left)

    def said(self, slot: str, *values: Any) -> bool:
        """True if the question has such a phrase, taken or not."""
        return any(p.slot == slot and (not values or p.value in values) for p in self.phrases)

    def take_all(self, slot: str, *values: Any) -> list[Phrase]:
        found = self.find(slot, *values)
        self.remove(*found)
        return found

    def take(self, slot: str, *values: Any) -> Any:
        """Takes a slot's one value, or None. Two phrases in one slot decline the question."""
        found = self.take_all(slot, *values)
        if len(found) > 1 and (
            slot not in ("light", "self", "noun", "total") or len({p.value for p in found}) > 1
        ):
            raise Declined(f"“{found[0].words}” and “{found[1].words}” couldn't both be fitted in")
        return found[0].value if found else None

    def add(self, slot: str, value: Any) -> None:
        """Fills a slot with what other words have implied."""
        self.phrases.append(phrase := Phrase(slot, value, str(value)))
        self.left.append(phrase)

    def remove(self, *phrases: Phrase) -> None:
        self.left = [phrase for phrase in self.left if phrase not in phrases]

    def split_off(self, phrases: list[Phrase]) -> "Slots":
        """Returns some phrases as a clause of their own, which this one no longer has."""
        self.remove(*phrases)
        self.phrases = [phrase for phrase in self.phrases if phrase not in phrases]
        return Slots(phrases)

    def after(self, phrase: Phrase, *skipped: str) -> Phrase | None:
        """Returns the next phrase that is in none of the skipped slots."""
        later = self.phrases[self.phrases.index(phrase) + 1 :]
        return next((each for each in later if each.slot not in ("filler", *skipped)), None)

    @property
    def tense(self) -> str | None:
        return next((p.value for p in self.phrases if p.slot == "tense"), None)

    def finish(self) -> None:
        """Declines the question if a word that matters is left over."""
        self.take_all("self", "i", "it")
        left = [p for p in self.left if p.slot not in _CONTEXT or p.value == "will"]
        if unknown := [phrase for phrase in left if phrase.slot in ("unknown", "part")]:
            raise Declined(f"Nothing here is called “{unknown[0].words}”")
        if left:
            raise Declined(f"“{left[0].words}” couldn't be fitted into the question")

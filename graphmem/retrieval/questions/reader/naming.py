"""Decides which things the names of a clause mean."""

from typing import Any

from graphmem.core.records import NOWHERE, Entity
from graphmem.core.values import fold
from graphmem.episodic.history.appliances import RUNNING, RUNNING_WORDS
from graphmem.episodic.history.kinds import kind_of
from graphmem.episodic.history.selecting import is_person
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.executor.wording import listed
from graphmem.retrieval.questions.reader.appliances import appliances_meant
from graphmem.retrieval.questions.reader.lexicon import terms_in, variants
from graphmem.retrieval.questions.reader.names import key_of, words_of
from graphmem.retrieval.questions.reader.phrases import Phrase
from graphmem.retrieval.questions.reader.slots import Fields, Slots

TOWARDS = ("go", "arrive", "move", "put")


class Naming:
    """Takes a clause's state, verb and names.

    `group` stands for all that it fits, as after "which" or "any".
    """

    def __init__(self, scene: Scene, slots: Slots, want: str, group: Phrase | None = None) -> None:
        self.scene, self._slots, self._want, self._group = scene, slots, want, group
        self.fields: Fields = {}
        self.state = next(iter(slots.find("state")), None)
        # By each entity that can be in the state, the word that it knows it by.
        self._spellings: dict[int, str] = slots.take("state") or {}
        self._state = min(self._spellings.values(), default=None)
        self.verb = (
            slots.take("verb", *(p.value for p in slots.find("verb")[-1:])) if slots.find("verb") else None
        )
        self.events, self.places = self._named("event"), self._named("location")
        self.entities: list[Entity] = self._appliances() or self._named("entity")
        self._check_prepositions()

    def _appliances(self) -> list[Entity]:
        """Takes the name of an appliance that is asked to run, start or be used, if its power tells that."""
        is_by_verb = not self.state and self.verb in ("use", "start", "stop", "finish")
        is_by_state = not set(RUNNING_WORDS).isdisjoint(self._spellings.values())
        if self.events or self._group or not (is_by_verb or is_by_state):
            return []
        if found := appliances_meant(self.scene, self._slots):
            self._spellings, self._state = {each.seq: RUNNING for each in found}, RUNNING
            self.fields["state"], self.verb = RUNNING, None if self.verb == "use" else self.verb
        return found

    def _named(self, kind: str) -> list[Any]:
        """Takes the names of one type. Two of them must mean one thing, or else the second is its company."""
        phrases = self._slots.take_all("name", kind)
        if not phrases:
            return []
        things = [thing for thing in phrases[0].things if all(thing in other.things for other in phrases[1:])]
        is_pair = len(phrases) == 2 and (
            self._slots.after(phrases[0]) is not phrases[1] or phrases[1].prep or phrases[1].article
        )
        if not things and is_pair and phrases[1].prep == "near" and self._want in ("place", "property"):
            # "The rack near the bins" is the one that is where they are.
            places = {getattr(thing, "place", NOWHERE) for thing in phrases[1].things} - {NOWHERE}
            things = [thing for thing in phrases[0].things if getattr(thing, "place", NOWHERE) in places]
            if things:
                self._slots.phrases.remove(phrases.pop())
        elif not things and kind == "entity" and is_pair and (self.events or self.verb in ("see", "hold")):
            main, other = (
                phrases[::-1]
                if phrases[1] is self._group or (self.verb == "see" and not self._group)
                else phrases
            )
            self.fields["involving"] = names_of(self.scene, self._one(other, other.things))
            phrases, things = [main], main.things
        if not things:
            raise Declined(f"“{phrases[0].words}” and “{phrases[1].words}” couldn't both be fitted in")
        return self._one(next((p for p in phrases if p is self._group), phrases[-1]), things)

    def _one(self, phrase: Phrase, things: list[Any]) -> list[Any]:
        """Narrows a name to what can have the state.

        It must then mean one thing, unless it stands for a group.
        """
        if phrase.value == "entity":
            if self._state and (able := [e for e in things if self._spelling(e)]):
                things = able
            elif self._slots.said("filler") and self._want == "whether":
                things = [e for e in things if kind_of(e).detects] or things
            here = [e for e in things if self.places and e.place in [place.seq for place in self.places]]
            things = (
                here
                if here and phrase is not self._group and (self._state or self._want == "property")
                else things
            )

        exact = [thing for thing in things if thing in phrase.exact]
        is_typed = any(words_of(thing.label) == words_of(phrase.words) for thing in exact)
        last = words_of(phrase.words)[-1]
        is_plural = (
            last.endswith("s")
            and phrase.value != "event"
            and not any(last in words_of(t.label) for t in things[:1] if not exact)
            and not is_typed
        )
        is_any = phrase is self._group or (
            phrase.article in ("a", "an") and phrase.value != "event" and not is_typed
        )
        if (phrase.value == "event" and not exact) or terms_in("covers") >= set(phrase.terms):
            # A verb alone means all that it was done to, and "eat" every meal.
            verbs = {key_of(thing.label)[0] for thing in things}
            is_any |= terms_in("covers") >= set(phrase.terms) or (
                len(phrase.terms) == 1 == len(verbs)
                and verbs <= {k[0] for k in (phrase.terms, *variants(phrase.terms))}
            )
        things = (
            things if (is_plural or is_any) and not (exact and phrase.value == "event") else exact or things
        )
        if len({fold(thing.label).rstrip("0123456789 ") for thing in things}) > 1 and not (
            is_plural or is_any
        ):
            raise Declined(f"“{phrase.words}” could mean {listed([thing.label for thing in things], 'or')}")
        return things

    def _check_prepositions(self) -> None:
        for phrase in (
            each for each in self._slots.phrases if each.slot == "name" and each not in self._slots.left
        ):
            if phrase.value == "location":
                is_towards = self.verb in TOWARDS or self._slots.said("noun", "times", "session")
                is_governed = (
                    self.verb in ("leave", "contain", *TOWARDS)
                    or self._slots.said("negation")
                    or phrase.exact
                )
                fits = {
                    "at": True,
                    "to": is_towards,
                    "from": self.verb == "leave",
                    # To leave for work is not to leave work.
                    "of": self.verb != "leave" or "for" not in self._slots.prepositions,
                    "": is_governed or is_towards,
                }
            elif phrase.value == "entity":
                is_used = all(map(self.scene.fires, phrase.things)) and (
                    self._slots.said("self") or self._slots.said("someone")
                )
                is_addressed = self.events and all(is_person(self.scene, each) for each in phrase.things)
                fits = {
                    "": True,
                    "of": True,
                    "by": True,
                    "with": bool(
                        self.events
                        or self.verb
                        or is_used
                        or self._slots.said("light")
                        or any(kind_of(t).detects for t in phrase.things)
                    ),
                    "at": is_used,
                    "to": is_used or is_addressed,
                }
            else:
                fits = dict.fromkeys(("", "at", "of", "to", "with", "when"), True)
                # In "is the kitchen clean?", "clean" is no event.
                is_bare = (
                    phrase.words == phrase.terms[0]
                    and (phrase.things[0].label.endswith("ing") or not phrase.exact)
                    and not phrase.article
                )
                fits[""] = not (
                    is_bare
                    and self._slots.tense in ("present", "past")
                    and self._want == "whether"
                    and not self._slots.said("self")
                )
            if not fits.get(phrase.prep):
                raise Declined(f"What “{phrase.words}” has to do with the question couldn't be told")

    def _spelling(self, entity: Entity) -> str | None:
        """Returns the state's word as the entity knows it, if it can be in that state."""
        return self._spellings.get(entity.seq)


def names_of(scene: Scene, things: list[Any]) -> list[str]:
    """Returns each thing's label, or its id where the label also names something that isn't meant."""
    seqs = {thing.seq for thing in things}
    bearers = (
        (thing, scene.snapshot.named(thing.label, type(thing)) if thing.seq >= 0 else []) for thing in things
    )
    return list(
        dict.fromkeys(t.label if all(other.seq in seqs for other in own) else t.id for t, own in bearers)
    )

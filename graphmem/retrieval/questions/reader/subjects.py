"""What a clause is about: its names, its state and its verb, as a query's filters."""

from typing import Any

import numpy as np

from graphmem.core.records import NOWHERE, Entity
from graphmem.core.values import fold
from graphmem.episodic.episodes.history_pages import TIMED
from graphmem.episodic.history.appliances import RUNNING, RUNNING_WORDS
from graphmem.episodic.history.kinds import IN_USE, everyday_word, kind_of, states_meant
from graphmem.episodic.history.selecting import is_person, mostly
from graphmem.episodic.history.sources import has_zones
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.executor.wording import listed
from graphmem.retrieval.questions.reader.appliances import appliances_meant
from graphmem.retrieval.questions.reader.lexicon import terms_in, variants
from graphmem.retrieval.questions.reader.names import key_of, words_of
from graphmem.retrieval.questions.reader.phrases import Phrase, Zone
from graphmem.retrieval.questions.reader.slots import Fields, Slots
from graphmem.retrieval.questions.schema import KEYS, MAX_NAMES

FIELDS = {"entity": "entities", "event": "events", "location": "locations"}
# The wants for which going somewhere, or turning something on, is its moment and not the time that follows.
_OF_MOMENTS = ("time", "count", "elapsed", "gap", "anchor")
_TOWARDS = ("go", "arrive", "move", "put")


class Subject:
    """Reads one clause. `group` is a name that stands for all that it fits, as after "which" or "any"."""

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

    def filters(self) -> Fields:
        """Returns the filters, once any further entities or places have been added."""
        self._read_someone()
        if (
            self.events
            and self.entities
            and all(e.guid and e.state_counts and not kind_of(e).zones for e in self.entities)
        ):
            steps = [self.scene.steps.event(event.seq).steps for event in self.events]
            if not any(
                np.isin(self.scene.steps.entity(e.seq).steps, np.concatenate(steps)).any()
                for e in self.entities
            ):
                # The heating that runs has nothing to do with somebody's run.
                raise Declined(f"“{self.events[0].label}” was never observed with {self.entities[0].label}")
        is_of_people = all(map(has_zones, self.entities)) if self.entities else self._want == "person"
        if (
            self.verb in ("leave", "arrive")
            and is_of_people
            and not (self.places or self.events or self.state)
        ):
            # "Who left first?" is about home.
            self.places = [Zone("home", "home")] * any(map(has_zones, self.scene.entities()))
        is_fired = bool(self.entities) and all(map(self._fires, self.entities))
        self._read_state(is_fired)
        self._read_verb(is_fired)
        verbs = {
            p.terms[0]
            for p in self._slots.phrases
            if p.value == "event" and p.slot == "name" and len(p.terms) > 1
        }
        if verbs & terms_in("punctual") and self._want == "whether" and self._slots.said("period"):
            # Whoever left the house at noon didn't leave it at night, however long they stayed away.
            self.fields.setdefault("edge", "start")
        if self.verb is not None:
            words = next(phrase.words for phrase in self._slots.phrases if phrase.slot == "verb")
            raise Declined(f"“{words}” isn't known of that")
        is_about_things = self.entities and not (
            self.events or is_fired or all(is_person(self.scene, e) for e in self.entities)
        )
        is_had = any(phrase.words in ("have", "had") for phrase in self._slots.find("light"))
        if is_about_things and is_had and not self._state and self._were_handled():
            self.fields["of"], is_about_things = "events", False
        # "Did I take the keys?" asks more than whether they were seen.
        if not is_about_things or self._state or self.places or self._want == "event":
            self._slots.take_all("light", "do", "spend")
        if self._want in ("place", "entity", "property") and not self._slots.said("self", "i"):
            self._slots.take_all("light", "be")
        names = {"entities": self.entities, "events": self.events, "locations": self.places}
        self.fields |= {field: names_of(self.scene, things) for field, things in names.items() if things}
        if len(self.entities) > MAX_NAMES and self._group:
            self.fields |= {"entities": [], "kind": self._group.words}
        return self.fields

    @property
    def is_bare(self) -> bool:
        """True if it has entities, and says nothing of them: no state, place, event or verb."""
        said = self.events or self.places or self.fields.keys() & {"state", "of", "above", "below"}
        return not said and (bool(self.entities) or self._want in ("entity", "person"))

    def _appliances(self) -> list[Entity]:
        """Takes the name of an appliance that is asked to run, start or be used, if its power tells that."""
        is_by_verb = not self.state and self.verb in ("use", "start", "stop", "finish")
        is_by_state = not set(RUNNING_WORDS).isdisjoint(self._spellings.values())
        if self.events or self._group or not (is_by_verb or is_by_state):
            return []
        if found := appliances_meant(self.scene, self._slots):
            self._spellings, self._state = {each.seq: RUNNING for each in found}, RUNNING
            self.fields["state"], self.verb = RUNNING, None if self.verb == "use" else self.verb
            if self.verb in ("stop", "finish") and self._want == "whether" and not self._slots.said("period"):
                # "Has the washer finished?" asks about now, and not whether it ever did.
                self.fields, self.verb = self.fields | {"negated": True, "still": True}, None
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
                is_towards = self.verb in _TOWARDS or self._slots.said("noun", "times", "session")
                is_governed = (
                    self.verb in ("leave", "contain", *_TOWARDS)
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
                is_used = all(map(self._fires, phrase.things)) and (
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
                    and phrase.things[0].label.endswith("ing")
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

    def _fires(self, entity: Entity) -> bool:
        """True for a sensor that logs when it is used, and has no states."""
        track = self.scene.steps.entity(entity.seq)
        is_fixed = len(set(track.places[track.places >= 0][-500:].tolist())) <= 1 and not is_person(
            self.scene, entity
        )
        return len(entity.state_counts) <= 1 and is_fixed and mostly(self.scene, track, TIMED)

    def _is_use(self) -> bool:
        return self.verb == "use" or (
            self.verb == "fire" and any(p.terms == ("run",) for p in self._slots.phrases)
        )

    def _were_handled(self) -> bool:
        """True if the entities are mostly observed one at a time, as what an action was done to."""
        tracks = [self.scene.steps.entity(entity.seq) for entity in self.entities]
        steps = self.scene.steps.steps(np.concatenate([track.steps[-5:] for track in tracks])[-100:])
        return all(step.events and len(step.sightings) <= 2 for step in steps) and self._slots.said("self")

    def _spelling(self, entity: Entity) -> str | None:
        """Returns the state's word as the entity knows it, if it can be in that state."""
        return self._spellings.get(entity.seq)

    def _residents(self) -> list[Entity]:
        """Returns the people whose zones the clause is about, as "home" and "away" are."""
        zones = {fold(place.label) for place in self.places}
        people = [
            entity
            for entity in self.scene.entities()
            if kind_of(entity).key == "person" and has_zones(entity)
        ]
        return [e for e in people if self._spelling(e) or zones & {"home", *map(fold, e.state_counts)}]

    def _read_someone(self) -> None:
        """Reads "anyone" as a sensor of presence there, else as the known people, else as any observer."""
        slots, scene = self._slots, self.scene
        if slots.find("self", "they") and not any(is_person(scene, each) for each in scene.entities()):
            slots.remove(*(phrase for phrase in slots.find("self") if phrase.words in ("he", "she")))
        speakers = {phrase.words for phrase in slots.find("self")} & {"i", "we"}
        if speakers and not (self.entities or self.events) and len(residents := self._residents()) > 1:
            if speakers == {"i"}:
                raise Declined(f"Which of {listed([each.label for each in residents])} “I” is isn't known")
            slots.add("someone", "all person")
        if not (said := slots.take("someone")):
            return
        quantifier, noun = said.split()
        if noun == "thing" and not (self.entities or self.state or self.events):
            self.fields["of"] = "stays" if self.places else "events"
        if noun == "person" and not self.entities and not (self.events and quantifier == "any"):
            places, known = [place.seq for place in self.places], scene.entities()
            sensors = [e for e in known if e.place in places and kind_of(e).presence and quantifier != "all"]
            self.entities = sensors or [entity for entity in known if is_person(scene, entity)]
            if sensors:
                self.fields["state"] = everyday_word(sensors[0], "on") if len(sensors) == 1 else IN_USE
            elif not self.entities and (quantifier != "any" or slots.tense == "present"):
                raise Declined("No entity here is known to be a person, and no sensor tells of one")
        if self._want in ("whether", *KEYS) or quantifier == "any":
            if quantifier != "any" or (self._want == "whether" and not slots.find("quantifier")):
                slots.add("quantifier", quantifier)
        else:
            self.fields |= {"together": True, "negated": quantifier == "none"}

    def _read_state(self, is_fired: bool) -> None:
        entities, tense = self.entities, self._slots.tense
        if self.state:
            if self.events or (entities and not any(map(self._spelling, entities))):
                things = listed([entity.label for entity in entities], "or") or "that"
                raise Declined(f"The record doesn't tell whether {things} can be {self.state.words}")
            word = next(filter(None, map(self._spelling, entities)), self._state)
            # An alarm that goes off comes on.
            is_alarm = (
                self.verb == "go"
                and word == "off"
                and entities
                and all(kind_of(e).safety or kind_of(e).key == "siren" for e in entities)
            )
            self.fields["state"] = (
                everyday_word(entities[0], "on")
                if is_alarm
                else {"opened": "open", "run": "running"}.get(word or "", word)
            )
            self.verb = "start" if self.verb == "go" else self.verb
            is_act = self.state.words == "opened" or (
                tense == "did" and self.verb is None and not self._slots.find("light")
            )
            if is_act and self._want not in ("duration", "share") and tense != "present":
                self.fields["edge"] = "start"
        elif entities and self._is_use() and not is_fired and not self.events:
            if not any(entity.state_counts for entity in entities) and self._were_handled():
                self.fields["of"], self.verb = "events", None
                return
            if not any(states_meant(entity, IN_USE) for entity in entities):
                raise Declined(
                    f"The record doesn't tell when {listed([e.label for e in entities], 'or')} is in use"
                )
            self.fields["state"], self.verb = IN_USE, None
        elif (
            entities
            and not self.events
            and self.verb is None
            and all(kind_of(entity).detects for entity in entities)
            and self._want not in ("place", "state", "status", "property")
        ):
            # "Is there smoke?" asks about what the sensor senses, and not about the sensor.
            self.fields["state"] = (
                everyday_word(entities[0], "on") if len({kind_of(e) for e in entities}) == 1 else IN_USE
            )
        if is_fired and not (self.state or self.events) and self._want not in ("place", "status", "property"):
            self.fields["of"] = "sightings"

    def _read_verb(self, is_fired: bool) -> None:
        """Each branch that understands the verb sets what it means.

        One that none does stays, and declines.
        """
        verb, fields, want = self.verb, self.fields, self._want
        is_thing = (
            bool(self.entities) and not is_fired and not any(is_person(self.scene, e) for e in self.entities)
        )
        has_span = bool(self.events or "state" in fields or is_fired)
        if verb in ("start", "stop", "finish") and has_span:
            is_whole = want in ("duration", "share") or (verb == "finish" and want in ("count", "whether"))
            fields |= {} if is_whole and verb != "stop" else {"edge": "start" if verb == "start" else "end"}
        elif verb in ("leave", "put") and "state" in fields:
            fields.pop("edge", None)
            fields["still"] = want in ("whether", "entity")
        elif (
            verb == "go"
            and not is_thing
            and (has_span or self.places or want == "place" or self._slots.said("link"))
        ):
            is_moment = want in _OF_MOMENTS or "state" in fields
            fields |= (
                {"edge": "start"}
                if is_moment and not self.events and not is_fired and want != "anchor"
                else {}
            )
        elif (
            verb in ("arrive", "leave")
            and self.places
            and not (has_span or (is_thing and self._slots.said("self", "i")))
        ):
            # "What is left in the fridge?" asks what is there.
            if not (verb == "leave" and want == "entity" and self._slots.tense in ("present", "past")):
                fields["edge"] = "start" if verb == "arrive" else "end"
        elif (
            verb in ("put", "leave", "belong")
            and is_thing
            and not self.events
            and (want == "place" or self.places)
        ):
            fields |= {"of": "moves"} if want in _OF_MOMENTS else {"usual": True} if verb == "belong" else {}
        elif verb == "move" and not has_span and (self.entities or want == "entity"):
            fields["of"] = "moves"
        elif (
            verb in ("see", "use")
            and not has_span
            and (self.entities or want in ("entity", "person"))
            and (verb == "see" or not (self.entities or want == "person"))
        ):
            fields["of"] = "sightings"
        elif verb == "hold" and not has_span and not self.places:
            self._read_holding()
        elif not (
            (verb in ("use", "fire") and is_fired)
            or (verb == "use" and (self.events or want == "place") and not self.entities)
            or (
                verb == "see"
                and (self.events or (self.entities and all(kind_of(e).detects for e in self.entities)))
            )
            or (verb == "contain" and self.places)
        ):
            return
        self.verb = None

    def _read_holding(self) -> None:
        self.fields["of"] = "holdings"
        are_people = bool(self.entities) and all(is_person(self.scene, entity) for entity in self.entities)
        if self.entities and are_people == (self._want != "person") and "involving" not in self.fields:
            self.fields["involving"], self.entities = names_of(self.scene, self.entities), []


def names_of(scene: Scene, things: list[Any]) -> list[str]:
    """Returns each thing's label, or its id where the label also names something that isn't meant."""
    seqs = {thing.seq for thing in things}
    bearers = (
        (thing, scene.snapshot.named(thing.label, type(thing)) if thing.seq >= 0 else []) for thing in things
    )
    return list(
        dict.fromkeys(t.label if all(other.seq in seqs for other in own) else t.id for t, own in bearers)
    )
